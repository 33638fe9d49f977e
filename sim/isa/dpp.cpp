#include "sim/isa/dpp.hpp"

#include <algorithm>

#include "sim/core/wave.hpp"
#include "sim/decode/opcode.hpp"

namespace pa::sim {
namespace {

constexpr int row_size = 16;
constexpr int no_lane = -1;

/// Values of DPP_CTRL. The row operations add their count.
enum Control : u16 {
  row_shl = 0x100,  ///< All below are quad_perm.
  row_shr = 0x110,
  row_ror = 0x120,
  wave_shl = 0x130,
  wave_rol = 0x134,
  wave_shr = 0x138,
  wave_ror = 0x13c,
  row_mirror = 0x140,
  row_half_mirror = 0x141,
  row_bcast15 = 0x142,
  row_bcast31 = 0x143,
  row_newbcast = 0x150,
  control_end = 0x160,
};

constexpr int source_lane(int control, int lane) {
  const int column = lane % row_size;
  const int row = lane - column;
  const int n = control % row_size;
  if (control < row_shl) return lane / 4 * 4 + (control >> lane % 4 * 2 & 3);
  switch (control - n) {
    case row_shl:
      return n != 0 && column + n < row_size ? lane + n : no_lane;
    case row_shr:
      return n != 0 && column >= n ? lane - n : no_lane;
    case row_ror:
      return n != 0 ? row + (column + row_size - n) % row_size : no_lane;
    case row_newbcast:
      return row + n;
    default:
      break;
  }
  switch (control) {
    case wave_shl:
      return lane + 1 < wave_size ? lane + 1 : no_lane;
    case wave_rol:
      return (lane + 1) % wave_size;
    case wave_shr:
      return lane > 0 ? lane - 1 : no_lane;
    case wave_ror:
      return (lane + wave_size - 1) % wave_size;
    case row_mirror:
      return lane ^ 15;
    case row_half_mirror:
      return lane ^ 7;
    case row_bcast15:
      return row > 0 ? row - 1 : no_lane;
    case row_bcast31:
      return lane >= 32 ? 31 : no_lane;
    default:
      return no_lane;
  }
}

struct Pattern {
  std::array<u8, wave_size> from{};
  LaneMask has_source = 0;
};

constexpr auto patterns = [] {
  std::array<Pattern, control_end> all{};
  for (int control = 0; control < control_end; ++control) {
    for (int lane = 0; lane < wave_size; ++lane) {
      const int source = source_lane(control, lane);
      if (source == no_lane) continue;
      all[control].from[lane] = static_cast<u8>(source);
      all[control].has_source |= LaneMask{1} << lane;
    }
  }
  return all;
}();

/// The lanes that BANK_MASK, in the low four bits of the index, and ROW_MASK enable.
constexpr auto enabled_lanes = [] {
  std::array<LaneMask, 256> all{};
  for (int masks = 0; masks < 256; ++masks) {
    for (int lane = 0; lane < wave_size; ++lane) {
      if (bit(masks, lane / 4 % 4) && bit(masks, 4 + lane / row_size))
        all[masks] |= LaneMask{1} << lane;
    }
  }
  return all;
}();

void move_lanes(u32 control, const Reg& source, Reg& moved) {
  const auto& from = patterns[control].from;
#if __has_builtin(__builtin_shuffle)
  if (control < wave_shl || control >= row_newbcast) {  // Every row moves as the first does.
    using HalfRow = VectorOf<u32, row_size / 2>::Type;
    alignas(64) std::array<u32, row_size> columns;
    std::copy_n(from.begin(), row_size, columns.begin());
    const auto* picks = reinterpret_cast<const HalfRow*>(columns.data());
    const auto* in = reinterpret_cast<const HalfRow*>(source.data());
    auto* out = reinterpret_cast<HalfRow*>(moved.data());
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) out[i] = __builtin_shuffle(in[i & 6], in[i | 1], picks[i % 2]);
    return;
  }
#endif
  for (int lane = 0; lane < wave_size; ++lane) moved[lane] = source[from[lane]];
}

void move_lanes_and_run(Wave& wave, const Instruction& in) {
  const u32 control = field(in.bits, 48, 40);
  const Pattern& pattern = patterns[control];
  const bool bound_ctrl = bit(in.bits, 51);
  const LaneMask exec = wave.exec();

  LaneMask has_source = pattern.has_source;
  if (exec != all_lanes) {  // An inactive lane is no source either.
    for_lanes_in(has_source, [&](int lane) {
      if (!bit(exec, pattern.from[lane])) has_source ^= LaneMask{1} << lane;
    });
  }
  for (int i = 0; i < in.opcode->semantics.sources[0].registers(); ++i) {
    Reg& moved = wave.v[reg::dpp_source + i];
    move_lanes(control, wave.v[in.immediate + i], moved);
    if (bound_ctrl && has_source != all_lanes) copy_lanes(~has_source, Reg{}, moved);
  }

  wave.set_exec(exec & enabled_lanes[field(in.bits, 63, 56)] &
                (bound_ctrl ? all_lanes : has_source));
  in.after_dpp(wave, in);
  wave.set_exec(exec);
}

}  // namespace

bool is_dpp_control(u32 control) {
  return control < control_end && patterns[control].has_source != 0;
}

bool dpp_keeps_lanes(const Instruction& in) {
  const u32 control = field(in.bits, 48, 40);
  const bool bound_ctrl = bit(in.bits, 51);
  const bool all_have_a_source =
      is_dpp_control(control) && patterns[control].has_source == all_lanes;
  return enabled_lanes[field(in.bits, 63, 56)] != all_lanes || !(bound_ctrl || all_have_a_source);
}

Handler dpp_handler(HostIsa isa) { return tuned<move_lanes_and_run>[isa]; }

}  // namespace pa::sim
