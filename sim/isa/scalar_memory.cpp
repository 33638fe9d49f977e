// SMEM: loads into scalar registers, and the clocks.
#include "sim/core/access.hpp"
#include "sim/core/fault.hpp"
#include "sim/isa/buffer_resource.hpp"

namespace pa::sim {
namespace {

/// Scalar memory ignores the low two bits of an address.
constexpr u64 dword_aligned(u64 address) { return address & ~u64{3}; }

u64 offset_of(const Wave& wave, const Instruction& in) {
  return u64{wave.scalar(in.src[1].low)} + i64{in.immediate};
}

template <int Count>
void s_load(Wave& wave, const Instruction& in) {
  const u64 address = dword_aligned(wave.scalar(in.src[0]) + offset_of(wave, in));
  global::load_scalars(wave, address, Count, &wave.s[in.sdst]);
}

template <int Count>
void s_buffer_load(Wave& wave, const Instruction& in) {
  const BufferResource buffer(wave, in.src[0].low.code);
  const u64 offset = dword_aligned(offset_of(wave, in));
  const u64 available = offset < buffer.records ? (buffer.records - offset) / 4 : 0;
  const int count = static_cast<int>(std::min<u64>(available, Count));
  if (count < Count && buffer.stride != 0)
    unsupported("clipping a scalar load of a strided buffer");
  std::fill_n(&wave.s[in.sdst], Count, 0);
  global::load_scalars(wave, dword_aligned(buffer.base) + offset, count, &wave.s[in.sdst]);
}

template <int Count>
constexpr Semantics loads = does<s_load<Count>, Count, 2, 1>;

template <int Count>
constexpr Semantics buffer_loads = does<s_buffer_load<Count>, Count, 4, 1>;

/// There is no time here. The clock only rises, so that a loop which waits on it ends.
void read_clock(Wave& wave, const Instruction& in) {
  wave.clock += 1024;
  wave.set_pair(in.sdst, wave.clock);
}

// clang-format off
constexpr Opcode smem[] = {
    {0x00, "s_load_dword",           loads<1>},
    {0x01, "s_load_dwordx2",         loads<2>},
    {0x02, "s_load_dwordx4",         loads<4>},
    {0x03, "s_load_dwordx8",         loads<8>},
    {0x04, "s_load_dwordx16",        loads<16>},
    {0x08, "s_buffer_load_dword",    buffer_loads<1>},
    {0x09, "s_buffer_load_dwordx2",  buffer_loads<2>},
    {0x0a, "s_buffer_load_dwordx4",  buffer_loads<4>},
    {0x0b, "s_buffer_load_dwordx8",  buffer_loads<8>},
    {0x0c, "s_buffer_load_dwordx16", buffer_loads<16>},
    {0x10, "s_store_dword"},
    {0x11, "s_store_dwordx2"},
    {0x12, "s_store_dwordx4"},
    {0x20, "s_dcache_inv",           no_effect},
    {0x21, "s_dcache_wb",            no_effect},
    {0x22, "s_dcache_inv_vol",       no_effect},
    {0x23, "s_dcache_wb_vol",        no_effect},
    {0x24, "s_memtime",              does<read_clock, 2>},
    {0x25, "s_memrealtime",          does<read_clock, 2>},
    {0x82, "s_atomic_add"},
    {0x8b, "s_atomic_inc"},
    {0x8c, "s_atomic_dec"},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x100> smem_opcodes(smem);

}  // namespace pa::sim
