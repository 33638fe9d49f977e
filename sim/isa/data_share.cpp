// DS: the local data share, and the cross-lane moves that borrow its crossbar.
#include "sim/core/fault.hpp"
#include "sim/isa/memory_data.hpp"

namespace pa::sim {
namespace {

/// Each lane's address register plus `offset`, wrapping at 32 bits.
LocalAccess at_offset(const Wave& wave, const Instruction& in, u32 size, u32 offset) {
  LocalAccess access(wave.exec(), size);
  const Reg& base = wave.v[in.src[0].low.index()];
  for_each_lane([&](int lane) { access.address[lane] = base[lane] + offset; });
  return access;
}

template <u32 Size>
void ds_read(Wave& wave, const Instruction& in) {
  lds::load(wave, at_offset(wave, in, Size, in.immediate), &wave.v[in.dst.index]);
}

template <u32 Size>
constexpr Semantics reads = with_widths({tuned<ds_read<Size>>}, {registers_for(Size), {1}});

template <u32 Size>
void ds_read_signed(Wave& wave, const Instruction& in) {
  ds_read<Size>(wave, in);
  extend_sign(wave.exec(), Size, wave.v[in.dst.index]);
}

template <u32 Size>
void ds_write(Wave& wave, const Instruction& in) {
  lds::store(wave, at_offset(wave, in, Size, in.immediate), data_of(wave, in));
}

template <u32 Size>
constexpr Semantics writes = does<ds_write<Size>, 0, 1, registers_for(Size)>;

template <u32 Size>
void ds_write_high(Wave& wave, const Instruction& in) {
  const Reg data = high_halves(*data_of(wave, in));
  lds::store(wave, at_offset(wave, in, Size, in.immediate), &data);
}

/// The two offsets count elements, or with a Stride of 64 rows of them.
template <u32 Size, u32 Stride>
std::array<LocalAccess, 2> at_two_offsets(const Wave& wave, const Instruction& in) {
  return {at_offset(wave, in, Size, field(in.immediate, 7, 0) * Size * Stride),
          at_offset(wave, in, Size, field(in.immediate, 15, 8) * Size * Stride)};
}

template <u32 Size, u32 Stride>
void ds_read2(Wave& wave, const Instruction& in) {
  const auto accesses = at_two_offsets<Size, Stride>(wave, in);
  for (int i = 0; i < 2; ++i) lds::load(wave, accesses[i], &wave.v[in.dst.index + i * Size / 4]);
}

template <u32 Size, u32 Stride>
void ds_write2(Wave& wave, const Instruction& in) {
  const auto accesses = at_two_offsets<Size, Stride>(wave, in);
  // With equal offsets only the first datum is written.
  if (field(in.immediate, 7, 0) != field(in.immediate, 15, 8)) {
    lds::store(wave, accesses[1], &wave.v[in.src[2].low.index()]);
  }
  lds::store(wave, accesses[0], data_of(wave, in));
}

template <u32 Size, u32 Stride>
constexpr Semantics reads2 = does<ds_read2<Size, Stride>, 2 * Size / 4, 1>;

template <u32 Size, u32 Stride>
constexpr Semantics writes2 = does<ds_write2<Size, Stride>, 0, 1, Size / 4, Size / 4>;

LocalAccess by_thread_id(const Wave& wave, const Instruction& in) {
  return consecutive(wave.exec(), field(wave.s[code::m0], 15, 0) + in.immediate, 4, 4);
}

void ds_read_addtid(Wave& wave, const Instruction& in) {
  lds::load(wave, by_thread_id(wave, in), &wave.v[in.dst.index]);
}

void ds_write_addtid(Wave& wave, const Instruction& in) {
  lds::store(wave, by_thread_id(wave, in), data_of(wave, in));
}

/// Each 16 lanes load a matrix of 16 columns in row order, 64 bits a lane, and get a column each.
template <int Bits>
void ds_read_transposed(Wave& wave, const Instruction& in) {
  if (wave.exec() != all_lanes) unsupported("a transposing read with inactive lanes");
  constexpr int rows = 64 / Bits;
  std::array<Reg, 2> loaded;
  lds::load(wave, at_offset(wave, in, 8, in.immediate), loaded.data());
  for (int lane = 0; lane < wave_size; ++lane) {
    u64 column = 0;
    for (int row = 0; row < rows; ++row) {
      const int element = row * 16 + lane % 16;
      const int holder = lane / 16 * 16 + element / rows;
      const u64 held = join_words(loaded[0][holder], loaded[1][holder]);
      column |= extract_bits(held, element % rows * Bits, Bits) << row * Bits;
    }
    wave.v[in.dst.index][lane] = field(column, 31, 0);
    wave.v[in.dst.index + 1][lane] = field(column, 63, 32);
  }
}

template <auto Combine, bool Returns>
void ds_atomic(Wave& wave, const Instruction& in) {
  const Atomic atomic{on_bits<Combine>, data_of(wave, in), &wave.v[in.src[2].low.index()]};
  lds::update(wave, at_offset(wave, in, size_of_result<Combine>, in.immediate), atomic,
              &wave.v[Returns ? in.dst.index : reg::result]);
}

template <auto Combine, bool Returns = false, u8 Width = size_of_result<Combine> / 4>
constexpr Semantics atomic = does < ds_atomic<Combine, Returns>,
                    Returns ? Width : 0, 1, Width, data_count<Combine> == 2 ? Width : 0 > ;

template <auto Combine>
constexpr Semantics returning = atomic<Combine, true>;

template <class T>
T mask_or(T memory, T mask, T data) {
  return (memory & ~mask) | data;
}

template <class T>
T compare_store(T memory, T expected, T data) {
  return memory == expected ? data : memory;
}

/// Each active lane reads `data` from lane `source_lane(lane)`, and 0 from an inactive one.
template <class SourceLane>
void pull(Wave& wave, const Instruction& in, const Reg& data, SourceLane source_lane) {
  Reg offered{};
  copy_lanes(wave.exec(), data, offered);
  Reg result;
  for (u32 lane = 0; lane < wave_size; ++lane)
    result[lane] = offered[source_lane(lane) % wave_size];
  copy_lanes(wave.exec(), result, wave.v[in.dst.index]);
}

void ds_bpermute(Wave& wave, const Instruction& in) {
  const LocalAccess from = at_offset(wave, in, 4, in.immediate);
  pull(wave, in, *data_of(wave, in), [&](u32 lane) { return from.address[lane] / 4; });
}

/// Of several lanes that push to the same one, the highest wins.
void ds_permute(Wave& wave, const Instruction& in) {
  const LocalAccess to = at_offset(wave, in, 4, in.immediate);
  Reg result{};
  for_lanes_in(wave.exec(), [&](int lane) {
    result[to.address[lane] / 4 % wave_size] = (*data_of(wave, in))[lane];
  });
  copy_lanes(wave.exec(), result, wave.v[in.dst.index]);
}

/// The offset is a pattern within each 32 lanes, and the address register holds the data.
void ds_swizzle(Wave& wave, const Instruction& in) {
  const u32 pattern = in.immediate;
  if (pattern >= 0xc000) unsupported("the FFT and rotate modes of ds_swizzle_b32");
  pull(wave, in, wave.v[in.src[0].low.index()], [&](u32 lane) {
    if (bit(pattern, 15)) return lane / 4 * 4 + (pattern >> lane % 4 * 2 & 3);
    return ((lane & (32 | field(pattern, 4, 0))) | field(pattern, 9, 5)) ^ field(pattern, 14, 10);
  });
}

// clang-format off
constexpr Opcode rows[] = {
    {0x00, "ds_add_u32",          atomic<add<u32>>},
    {0x01, "ds_sub_u32",          atomic<sub<u32>>},
    {0x02, "ds_rsub_u32",         atomic<reversed<sub<u32>>>},
    {0x03, "ds_inc_u32",          atomic<increment<u32>>},
    {0x04, "ds_dec_u32",          atomic<decrement<u32>>},
    {0x05, "ds_min_i32",          atomic<min_of<i32>>},
    {0x06, "ds_max_i32",          atomic<max_of<i32>>},
    {0x07, "ds_min_u32",          atomic<min_of<u32>>},
    {0x08, "ds_max_u32",          atomic<max_of<u32>>},
    {0x09, "ds_and_b32",          atomic<bit_and<u32>>},
    {0x0a, "ds_or_b32",           atomic<bit_or<u32>>},
    {0x0b, "ds_xor_b32",          atomic<bit_xor<u32>>},
    {0x0c, "ds_mskor_b32",        atomic<mask_or<u32>>},
    {0x0d, "ds_write_b32",        writes<4>},
    {0x0e, "ds_write2_b32",       writes2<4, 1>},
    {0x0f, "ds_write2st64_b32",   writes2<4, 64>},
    {0x10, "ds_cmpst_b32",        atomic<compare_store<u32>>},
    {0x11, "ds_cmpst_f32",        atomic<compare_store<f32>>},
    {0x12, "ds_min_f32",          atomic<min_of<f32>>},
    {0x13, "ds_max_f32",          atomic<max_of<f32>>},
    {0x14, "ds_nop",              no_effect},
    {0x15, "ds_add_f32",          atomic<add<f32>>},
    {0x17, "ds_pk_add_f16",       atomic<add_pairs<f16>>},
    {0x18, "ds_pk_add_bf16",      atomic<add_pairs<bf16>>},
    {0x1d, "ds_write_addtid_b32", does<ds_write_addtid, 0, 0, 1>, reads_m0},
    {0x1e, "ds_write_b8",         writes<1>},
    {0x1f, "ds_write_b16",        writes<2>},
    {0x20, "ds_add_rtn_u32",      returning<add<u32>>},
    {0x21, "ds_sub_rtn_u32",      returning<sub<u32>>},
    {0x22, "ds_rsub_rtn_u32",     returning<reversed<sub<u32>>>},
    {0x23, "ds_inc_rtn_u32",      returning<increment<u32>>},
    {0x24, "ds_dec_rtn_u32",      returning<decrement<u32>>},
    {0x25, "ds_min_rtn_i32",      returning<min_of<i32>>},
    {0x26, "ds_max_rtn_i32",      returning<max_of<i32>>},
    {0x27, "ds_min_rtn_u32",      returning<min_of<u32>>},
    {0x28, "ds_max_rtn_u32",      returning<max_of<u32>>},
    {0x29, "ds_and_rtn_b32",      returning<bit_and<u32>>},
    {0x2a, "ds_or_rtn_b32",       returning<bit_or<u32>>},
    {0x2b, "ds_xor_rtn_b32",      returning<bit_xor<u32>>},
    {0x2c, "ds_mskor_rtn_b32",    returning<mask_or<u32>>},
    {0x2d, "ds_wrxchg_rtn_b32",   returning<exchange<u32>>},
    {0x30, "ds_cmpst_rtn_b32",    returning<compare_store<u32>>},
    {0x31, "ds_cmpst_rtn_f32",    returning<compare_store<f32>>},
    {0x32, "ds_min_rtn_f32",      returning<min_of<f32>>},
    {0x33, "ds_max_rtn_f32",      returning<max_of<f32>>},
    {0x35, "ds_add_rtn_f32",      returning<add<f32>>},
    {0x36, "ds_read_b32",         reads<4>},
    {0x37, "ds_read2_b32",        reads2<4, 1>},
    {0x38, "ds_read2st64_b32",    reads2<4, 64>},
    {0x39, "ds_read_i8",          does<ds_read_signed<1>, 1, 1>},
    {0x3a, "ds_read_u8",          reads<1>},
    {0x3b, "ds_read_i16",         does<ds_read_signed<2>, 1, 1>},
    {0x3c, "ds_read_u16",         reads<2>},
    {0x3d, "ds_swizzle_b32",      does<ds_swizzle, 1, 1>},
    {0x3e, "ds_permute_b32",      does<ds_permute, 1, 1, 1>},
    {0x3f, "ds_bpermute_b32",     does<ds_bpermute, 1, 1, 1>},
    {0x40, "ds_add_u64",          atomic<add<u64>>},
    {0x41, "ds_sub_u64",          atomic<sub<u64>>},
    {0x42, "ds_rsub_u64",         atomic<reversed<sub<u64>>>},
    {0x43, "ds_inc_u64",          atomic<increment<u64>>},
    {0x44, "ds_dec_u64",          atomic<decrement<u64>>},
    {0x45, "ds_min_i64",          atomic<min_of<i64>>},
    {0x46, "ds_max_i64",          atomic<max_of<i64>>},
    {0x47, "ds_min_u64",          atomic<min_of<u64>>},
    {0x48, "ds_max_u64",          atomic<max_of<u64>>},
    {0x49, "ds_and_b64",          atomic<bit_and<u64>>},
    {0x4a, "ds_or_b64",           atomic<bit_or<u64>>},
    {0x4b, "ds_xor_b64",          atomic<bit_xor<u64>>},
    {0x4c, "ds_mskor_b64",        atomic<mask_or<u64>>},
    {0x4d, "ds_write_b64",        writes<8>},
    {0x4e, "ds_write2_b64",       writes2<8, 1>},
    {0x4f, "ds_write2st64_b64",   writes2<8, 64>},
    {0x50, "ds_cmpst_b64",        atomic<compare_store<u64>>},
    {0x51, "ds_cmpst_f64",        atomic<compare_store<f64>>},
    {0x52, "ds_min_f64",          atomic<min_of<f64>>},
    {0x53, "ds_max_f64",          atomic<max_of<f64>>},
    {0x54, "ds_write_b8_d16_hi",  does<ds_write_high<1>, 0, 1, 1>},
    {0x55, "ds_write_b16_d16_hi", does<ds_write_high<2>, 0, 1, 1>},
    {0x5a, "ds_read_u16_d16"},
    {0x5b, "ds_read_u16_d16_hi"},
    {0x5c, "ds_add_f64",          atomic<add<f64>>},
    {0x60, "ds_add_rtn_u64",      returning<add<u64>>},
    {0x61, "ds_sub_rtn_u64",      returning<sub<u64>>},
    {0x62, "ds_rsub_rtn_u64",     returning<reversed<sub<u64>>>},
    {0x63, "ds_inc_rtn_u64",      returning<increment<u64>>},
    {0x64, "ds_dec_rtn_u64",      returning<decrement<u64>>},
    {0x65, "ds_min_rtn_i64",      returning<min_of<i64>>},
    {0x66, "ds_max_rtn_i64",      returning<max_of<i64>>},
    {0x67, "ds_min_rtn_u64",      returning<min_of<u64>>},
    {0x68, "ds_max_rtn_u64",      returning<max_of<u64>>},
    {0x69, "ds_and_rtn_b64",      returning<bit_and<u64>>},
    {0x6a, "ds_or_rtn_b64",       returning<bit_or<u64>>},
    {0x6b, "ds_xor_rtn_b64",      returning<bit_xor<u64>>},
    {0x6c, "ds_mskor_rtn_b64",    returning<mask_or<u64>>},
    {0x6d, "ds_wrxchg_rtn_b64",   returning<exchange<u64>>},
    {0x70, "ds_cmpst_rtn_b64",    returning<compare_store<u64>>},
    {0x71, "ds_cmpst_rtn_f64",    returning<compare_store<f64>>},
    {0x72, "ds_min_rtn_f64",      returning<min_of<f64>>},
    {0x73, "ds_max_rtn_f64",      returning<max_of<f64>>},
    {0x76, "ds_read_b64",         reads<8>},
    {0x77, "ds_read2_b64",        reads2<8, 1>},
    {0x78, "ds_read2st64_b64",    reads2<8, 64>},
    {0x7c, "ds_add_rtn_f64",      returning<add<f64>>},
    {0xb6, "ds_read_addtid_b32",  does<ds_read_addtid, 1>, reads_m0},
    {0xb7, "ds_pk_add_rtn_f16",   returning<add_pairs<f16>>},
    {0xb8, "ds_pk_add_rtn_bf16",  returning<add_pairs<bf16>>},
    {0xbd, "ds_consume"},
    {0xbe, "ds_append"},
    {0xde, "ds_write_b96",        writes<12>},
    {0xdf, "ds_write_b128",       writes<16>},
    {0xe0, "ds_read_b64_tr_b4",   {}, gfx950_only},
    {0xe1, "ds_read_b96_tr_b6",   {}, gfx950_only},
    {0xe2, "ds_read_b64_tr_b8",   does<ds_read_transposed<8>, 2, 1>, gfx950_only},
    {0xe3, "ds_read_b64_tr_b16",  does<ds_read_transposed<16>, 2, 1>, gfx950_only},
    {0xfe, "ds_read_b96",         reads<12>},
    {0xff, "ds_read_b128",        reads<16>},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x100> ds_opcodes(rows);

}  // namespace pa::sim
