// MUBUF, FLAT, GLOBAL and SCRATCH. They number their loads, stores and atomics alike and differ in
// how they form addresses, so they share rows, and the encoding supplies the mnemonic's first word.
#include "sim/isa/addressing.hpp"
#include "sim/isa/memory_data.hpp"

namespace pa::sim {
namespace {

/// Each lane's data goes to its own place after M0 and the offset: a dword apart, or four for the
/// wider loads.
template <u32 Size, bool Signed = false>
void load_to_lds(Wave& wave, const Instruction& in) {
  std::array<Reg, 4> data{};
  addressing_of(in).load(wave, in, Size, data.data());
  if (Signed) extend_sign(wave.exec(), Size, data[0]);
  const bool gfx950 = wave.shared.launch.code.image.target == Target::gfx950;
  const u32 first = field(wave.s[code::m0], gfx950 ? 17 : 15, 0) + in.immediate;
  wave.loads.send_to_lds(
      wave, in, consecutive(wave.exec(), first, Size <= 4 ? 4 : 16, std::max(Size, 4U)), data);
}

template <u32 Size, bool Signed = false>
void load(Wave& wave, const Instruction& in) {
  if (loads_into_lds(in)) return load_to_lds<Size, Signed>(wave, in);
  wave.shared.polled |= is_coherent_load(in);
  addressing_of(in).load(wave, in, Size, &wave.v[in.dst.index]);
  if (Signed) extend_sign(wave.exec(), Size, wave.v[in.dst.index]);
}

template <u32 Size>
void store(Wave& wave, const Instruction& in) {
  addressing_of(in).store(wave, in, Size, data_of(wave, in));
}

template <u32 Size>
void store_high(Wave& wave, const Instruction& in) {
  const Reg data = high_halves(*data_of(wave, in));
  addressing_of(in).store(wave, in, Size, &data);
}

template <auto Combine>
void run_atomic(Wave& wave, const Instruction& in) {
  constexpr u32 size = size_of_result<Combine>;
  const Reg* data = data_of(wave, in);
  addressing_of(in).update(wave, in, size, {on_bits<Combine>, data, data + size / 4},
                           &wave.v[atomic_returns(in) ? in.dst.index : reg::result]);
}

// The width of an address depends on the instruction's fields, so these leave it out.
template <u32 Size, bool Signed = false>
constexpr Semantics loads = does<load<Size, Signed>, registers_for(Size)>;

template <u32 Size>
constexpr Semantics stores = does<store<Size>, 0, 0, registers_for(Size)>;

template <auto Combine, u8 Width = size_of_result<Combine> / 4>
constexpr Semantics atomic = does<run_atomic<Combine>, Width, 0, Width * data_count<Combine>>;

template <class T>
T compare_swap(T memory, T data, T expected) {
  return memory == expected ? data : memory;
}

// clang-format off
constexpr Opcode transfers[] = {
    {0x10, "load_ubyte",         loads<1>},
    {0x11, "load_sbyte",         loads<1, true>},
    {0x12, "load_ushort",        loads<2>},
    {0x13, "load_sshort",        loads<2, true>},
    {0x14, "load_dword",         loads<4>},
    {0x15, "load_dwordx2",       loads<8>},
    {0x16, "load_dwordx3",       loads<12>},
    {0x17, "load_dwordx4",       loads<16>},
    {0x18, "store_byte",         stores<1>},
    {0x19, "store_byte_d16_hi",  does<store_high<1>, 0, 0, 1>},
    {0x1a, "store_short",        stores<2>},
    {0x1b, "store_short_d16_hi", does<store_high<2>, 0, 0, 1>},
    {0x1c, "store_dword",        stores<4>},
    {0x1d, "store_dwordx2",      stores<8>},
    {0x1e, "store_dwordx3",      stores<12>},
    {0x1f, "store_dwordx4",      stores<16>},
    {0x24, "load_short_d16"},
    {0x25, "load_short_d16_hi"},
};

constexpr Opcode atomics[] = {
    {0x40, "atomic_swap",       atomic<exchange<u32>>},
    {0x41, "atomic_cmpswap",    atomic<compare_swap<u32>>},
    {0x42, "atomic_add",        atomic<add<u32>>},
    {0x43, "atomic_sub",        atomic<sub<u32>>},
    {0x44, "atomic_smin",       atomic<min_of<i32>>},
    {0x45, "atomic_umin",       atomic<min_of<u32>>},
    {0x46, "atomic_smax",       atomic<max_of<i32>>},
    {0x47, "atomic_umax",       atomic<max_of<u32>>},
    {0x48, "atomic_and",        atomic<bit_and<u32>>},
    {0x49, "atomic_or",         atomic<bit_or<u32>>},
    {0x4a, "atomic_xor",        atomic<bit_xor<u32>>},
    {0x4b, "atomic_inc",        atomic<increment<u32>>},
    {0x4c, "atomic_dec",        atomic<decrement<u32>>},
    {0x4d, "atomic_add_f32",    atomic<add<f32>>},
    {0x4e, "atomic_pk_add_f16", atomic<add_pairs<f16>>},
    {0x4f, "atomic_add_f64",    atomic<add<f64>>},
    {0x50, "atomic_min_f64",    atomic<min_of<f64>>},
    {0x51, "atomic_max_f64",    atomic<max_of<f64>>},
    {0x60, "atomic_swap_x2",    atomic<exchange<u64>>},
    {0x61, "atomic_cmpswap_x2", atomic<compare_swap<u64>>},
    {0x62, "atomic_add_x2",     atomic<add<u64>>},
    {0x63, "atomic_sub_x2",     atomic<sub<u64>>},
    {0x64, "atomic_smin_x2",    atomic<min_of<i64>>},
    {0x65, "atomic_umin_x2",    atomic<min_of<u64>>},
    {0x66, "atomic_smax_x2",    atomic<max_of<i64>>},
    {0x67, "atomic_umax_x2",    atomic<max_of<u64>>},
    {0x68, "atomic_and_x2",     atomic<bit_and<u64>>},
    {0x69, "atomic_or_x2",      atomic<bit_or<u64>>},
    {0x6a, "atomic_xor_x2",     atomic<bit_xor<u64>>},
    {0x6b, "atomic_inc_x2",     atomic<increment<u64>>},
    {0x6c, "atomic_dec_x2",     atomic<decrement<u64>>},
};

constexpr Opcode buffer_only[] = {
    {0x00, "load_format_x"},
    {0x03, "load_format_xyzw"},
    {0x04, "store_format_x"},
    {0x07, "store_format_xyzw"},
    {0x28, "wbl2",               no_effect},
    {0x29, "inv",                no_effect},
    {0x52, "atomic_pk_add_bf16", atomic<add_pairs<bf16>>, gfx950_only},
};

constexpr Opcode flat_and_global[] = {
    {0x52, "atomic_pk_add_bf16", atomic<add_pairs<bf16>>},
};

constexpr Opcode to_lds[] = {
    {0x26, "load_lds_ubyte",  does<load_to_lds<1>>, reads_m0},
    {0x27, "load_lds_sbyte",  does<load_to_lds<1, true>>, reads_m0},
    {0x28, "load_lds_ushort", does<load_to_lds<2>>, reads_m0},
    {0x29, "load_lds_sshort", does<load_to_lds<2, true>>, reads_m0},
    {0x2a, "load_lds_dword",  does<load_to_lds<4>>, reads_m0},
};

constexpr Opcode global_only[] = {
    {0x7d, "load_lds_dwordx4", does<load_to_lds<16>>, gfx950_only | reads_m0},
    {0x7e, "load_lds_dwordx3", does<load_to_lds<12>>, gfx950_only | reads_m0},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x80> mubuf_opcodes(transfers, atomics, buffer_only);
constinit const DispatchArray<0x80> flat_opcodes(transfers, atomics, flat_and_global);
constinit const DispatchArray<0x80> global_opcodes(transfers, atomics, flat_and_global, to_lds,
                                                   global_only);
constinit const DispatchArray<0x80> scratch_opcodes(transfers, to_lds);

}  // namespace pa::sim
