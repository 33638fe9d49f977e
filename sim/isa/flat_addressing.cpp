// GLOBAL and SCRATCH addresses, and FLAT ones, which reach either of those or the LDS.
#include "sim/core/fault.hpp"
#include "sim/core/wave.hpp"
#include "sim/isa/addressing.hpp"

namespace pa::sim {
namespace {

/// A 64-bit vector address, or a scalar one plus an unsigned 32-bit vector offset.
void form_addresses(const Wave& wave, const Instruction& in, GlobalAccess& access) {
  const Reg* vector = &wave.v[in.src[0].low.index()];
  const u64 base = wave.scalar(in.src[2]) + i64{in.immediate};
  const u32 uses_high_word = ones_if(in.src[2].low.code == code::constant);
  for_each_lane([&](int lane) {
    access.address[lane] = base + join_words(vector[0][lane], vector[1][lane] & uses_high_word);
  });
}

GlobalAccess global_access(const Wave& wave, const Instruction& in, u32 size) {
  GlobalAccess access(wave.exec(), size);
  tuned<form_addresses>[wave.isa](wave, in, access);
  return access;
}

LocalAccess scratch_access(const Wave& wave, const Instruction& in, u32 size) {
  LocalAccess access(wave.exec(), size);
  access.address.fill(wave.scalar(in.src[2].low) + in.immediate);
  if (in.src[0].low.is_vector()) {
    for_each_lane([&](int lane) { access.address[lane] += wave.v[in.src[0].low.index()][lane]; });
  }
  return access;
}

/// A FLAT access, sorted by the aperture that each lane's address register points into.
struct FlatAccess {
  FlatAccess(const Wave& wave, const Instruction& in, u32 size)
      : in_global(global_access(wave, in, size)), in_lds(0, size), in_scratch(0, size) {
    const Reg& high_words = wave.v[in.src[0].low.index() + 1];
    for (int lane = 0; lane < wave_size; ++lane) {
      const u64 aperture = join_words(0, high_words[lane]);
      const LaneMask active = wave.exec() & LaneMask{1} << lane;
      if (aperture == shared_aperture) in_lds.lanes |= active;
      if (aperture == private_aperture) in_scratch.lanes |= active;
      in_lds.address[lane] = in_scratch.address[lane] = field(in_global.address[lane], 31, 0);
    }
    in_global.lanes &= ~(in_lds.lanes | in_scratch.lanes);
  }

  GlobalAccess in_global;
  LocalAccess in_lds;
  LocalAccess in_scratch;
};

}  // namespace

constinit const Addressing global_addressing{
    [](Wave& wave, const Instruction& in, u32 size, Reg* out) {
      global::load(wave, global_access(wave, in, size), out);
    },
    [](Wave& wave, const Instruction& in, u32 size, const Reg* data) {
      global::store(wave, global_access(wave, in, size), data);
    },
    [](Wave& wave, const Instruction& in, u32 size, const Atomic& atomic, Reg* out) {
      global::update(wave, global_access(wave, in, size), atomic, out);
    },
};

constinit const Addressing scratch_addressing{
    [](Wave& wave, const Instruction& in, u32 size, Reg* out) {
      scratch::load(wave, scratch_access(wave, in, size), out);
    },
    [](Wave& wave, const Instruction& in, u32 size, const Reg* data) {
      scratch::store(wave, scratch_access(wave, in, size), data);
    },
    nullptr,  // SCRATCH has no atomics.
};

constinit const Addressing flat_addressing{
    [](Wave& wave, const Instruction& in, u32 size, Reg* out) {
      const FlatAccess access(wave, in, size);
      global::load(wave, access.in_global, out);
      lds::load(wave, access.in_lds, out);
      scratch::load(wave, access.in_scratch, out);
    },
    [](Wave& wave, const Instruction& in, u32 size, const Reg* data) {
      const FlatAccess access(wave, in, size);
      global::store(wave, access.in_global, data);
      lds::store(wave, access.in_lds, data);
      scratch::store(wave, access.in_scratch, data);
    },
    [](Wave& wave, const Instruction& in, u32 size, const Atomic& atomic, Reg* out) {
      const FlatAccess access(wave, in, size);
      if (access.in_scratch.lanes != 0) unsupported("an atomic on scratch memory");
      global::update(wave, access.in_global, atomic, out);
      lds::update(wave, access.in_lds, atomic, out);
    },
};

}  // namespace pa::sim
