// Sums run along the depth, rounding at each step. Hardware's order is not documented, so its last
// bits may differ. The layouts are those that AMD's Matrix Instruction Calculator prints.
#include "sim/isa/matrix.hpp"

#include "sim/core/fault.hpp"
#include "sim/isa/fp8.hpp"

namespace pa::sim {
namespace {

/// C and D, as bits.
using Results = std::array<Reg, reg::longest_operand>;

template <int Bits, f32 (*Decode)(u32)>
void widen_all(const Reg* regs, int elements, Widened& out) {
  constexpr int in_a_register = 32 / Bits;
  for (int first = 0; first < elements; first += in_a_register) {
    const Reg& packed = regs[first / in_a_register];
    for_each_lane([&](int lane) {
      const u32 word = packed[lane];
#pragma GCC unroll 4
      for (int i = 0; i < in_a_register; ++i) {
        out[first + i][lane] = Decode(word >> Bits * i & ~0U >> (32 - Bits));
      }
    });
  }
}

f32 decode_single(u32 code) { return std::bit_cast<f32>(code); }
/// Keeps 10 bits of the mantissa. The manual does not say how it rounds; this truncates.
f32 decode_xf32(u32 code) { return std::bit_cast<f32>(code & 0xffffe000); }
f32 decode_brain(u32 code) { return std::bit_cast<f32>(code << 16); }
f32 decode_int8(u32 code) { return static_cast<f32>(sign_extend(code, 8)); }

/// E4M3 in half the steps of Minifloat::decode, for all codes but NaN.
template <int Bias>
f32 decode_e4m3_number(u32 code) {
  constexpr f32 least_normal = 1.0F / (1 << (Bias - 1));
  const f32 if_normal = std::bit_cast<f32>((code << 20 & 0x07f00000) + ((127 - Bias) << 23));
  const f32 if_subnormal = 2 * if_normal - least_normal;  // The lesser only for a subnormal.
  return std::bit_cast<f32>(bits_of(std::min(if_normal, if_subnormal)) | (code << 24 & 0x80000000));
}

template <class Format, int Bias>
void widen_e4m3(const Reg* regs, int elements, Widened& out) {
  constexpr u32 each_byte = 0x01010101;
  constexpr u32 compared = Format::nan_code == 0x80 ? ~0U : 0x7f * each_byte;
  u32 nans = 0;
  for (int i = 0; i < elements / 4; ++i) {
    for (const u32 word : regs[i]) {
      const u32 zero_if_nan = (word & compared) ^ Format::nan_code * each_byte;
      nans |= (zero_if_nan - each_byte) & ~zero_if_nan & 0x80 * each_byte;
    }
  }
  if (nans != 0) return widen_all<8, Format::decode>(regs, elements, out);
  widen_all<8, decode_e4m3_number<Bias>>(regs, elements, out);
}

Widen widener(const Wave& wave, Element element) {
  const bool gfx950 = wave.shared.launch.code.image.target == Target::gfx950;
  switch (element) {
    case Element::single:
      return widen_all<32, decode_single>;
    case Element::xf32:
      return widen_all<32, decode_xf32>;
    case Element::half:
      return tuned<widen_all<16, Fp16::decode>>[wave.isa];
    case Element::brain:
      return tuned<widen_all<16, decode_brain>>[wave.isa];
    case Element::int8:
      return tuned<widen_all<8, decode_int8>>[wave.isa];
    case Element::fp8:
      return (gfx950 ? tuned<widen_e4m3<Fp8Gfx950, 7>> : tuned<widen_e4m3<Fp8Gfx942, 8>>)[wave.isa];
    case Element::bf8:
      break;
  }
  return gfx950 ? widen_all<8, Bf8Gfx950::decode> : widen_all<8, Bf8Gfx942::decode>;
}

/// Where lane `lane` of D's register `index` lies: the first lanes of A and B that feed it.
struct Position {
  Position(Shape shape, int index, int lane) {
    const int group = lane / shape.size;
    const int in_a_block = std::max(shape.results() / shape.blocks, 4);
    const int block = shape.size == 4 ? group : index / in_a_block;
    // Rows go in fours: down four registers, then across the groups of lanes, then on down.
    const int fours =
        shape.size == 4 ? 0 : group + index % in_a_block / 4 * (wave_size / shape.size);
    a_lane = block * shape.size + fours * 4 + index % 4;
    b_lane = block * shape.size + lane % shape.size;
  }
  int a_lane;
  int b_lane;
};

/// Any shape, one result at a time.
void accumulate_simply(Shape shape, const Widened& a, const Widened& b, const Reg* c, Reg* d) {
  for (int index = 0; index < shape.results(); ++index) {
    for (int lane = 0; lane < wave_size; ++lane) {
      const Position at(shape, index, lane);
      f32 sum = from_words<f32>(c[index][lane]);
      for (int step = 0; step < wave_size; step += shape.lane_stride()) {
        for (int e = 0; e < shape.elements(); ++e) {
          sum = std::fma(a[e][at.a_lane + step], b[e][at.b_lane + step], sum);
        }
      }
      d[index][lane] = bits_of(sum);
    }
  }
}

/// The same sums in the same order for one block of Size x Size, with Rows by Columns vectors of
/// Width floats in flight. The products are exact, so it matters not whether the compiler fuses.
template <int Size, int Width, int Rows, int Columns>
void accumulate_block(Shape shape, const Widened& a, const Widened& b, const Reg* c, Reg* d) {
  using Vector = typename VectorOf<f32, Width>::Type;
  constexpr int groups = wave_size / Size;
  constexpr int in_flight = Rows * Columns;
  const int elements = shape.elements();
  for (int first_row = 0; first_row < Size; first_row += Rows) {
    for (int column = 0; column < Size; column += Width * Columns) {
      const auto place_in = [&](auto* regs, int i) {
        const int row = first_row + i / Columns;
        return &regs[row / 4 / groups * 4 + row % 4]
                    [row / 4 % groups * Size + column + i % Columns * Width];
      };
      Vector sums[in_flight];
#pragma GCC unroll 16
      for (int i = 0; i < in_flight; ++i)
        sums[i] = *reinterpret_cast<const Vector*>(place_in(c, i));
      for (int step = 0; step < wave_size; step += Size) {
        for (int e = 0; e < elements; ++e) {
          const auto* b_row = reinterpret_cast<const Vector*>(&b[e][step + column]);
          const f32* a_column = &a[e][step + first_row];
#pragma GCC unroll 16
          for (int i = 0; i < in_flight; ++i) sums[i] += a_column[i / Columns] * b_row[i % Columns];
        }
      }
#pragma GCC unroll 16
      for (int i = 0; i < in_flight; ++i) *reinterpret_cast<Vector*>(place_in(d, i)) = sums[i];
    }
  }
}

template <int Size>
constexpr auto accumulate_fast =
    tuned<accumulate_block<Size, 4, 4, 2>, accumulate_block<Size, 8, 4, 2>,
          accumulate_block<Size, 16, 16, 1>>;

template <class SourceLane>
void move_lanes(Widened& operand, int elements, SourceLane source_lane) {
  for (int e = 0; e < elements; ++e) {
    const Lanes<f32> before = operand[e];
    for (int lane = 0; lane < wave_size; ++lane) operand[e][lane] = before[source_lane(lane)];
  }
}

/// CBSZ and ABID give one block's A to its neighbours. BLGP spreads or rotates the lanes of B.
[[gnu::noinline]] void broadcast(const Instruction& in, Shape shape, Widened& a, Widened& b) {
  const int sharing = 1 << field(in.bits, 10, 8);
  const int chosen = static_cast<int>(field(in.bits, 14, 11));
  const int pattern = static_cast<int>(field(in.bits, 63, 61));
  if (sharing > shape.blocks || chosen >= sharing) unsupported("CBSZ or ABID beyond the blocks");
  if (sharing > 1) {
    move_lanes(a, shape.elements(), [&](int lane) {
      return (lane / shape.size / sharing * sharing + chosen) * shape.size + lane % shape.size;
    });
  }
  if (pattern == 0) return;
  if (shape.blocks == 1 && shape.elements() > 1) unsupported("BLGP on this shape");
  move_lanes(b, shape.elements(), [&](int lane) {
    if (pattern <= 2) return lane % 32 + (pattern - 1) * 32;
    return pattern == 3 ? (lane + 16) % wave_size : lane % 16 + (pattern - 4) * 16;
  });
}

}  // namespace

// MFMA ignores EXEC. Only its f32 inputs follow the denormal mode.
void multiply_accumulate(Wave& wave, const Instruction& in, Shape shape, Element a_format,
                         Element b_format, bool broadcasts) {
  const bool is_single = a_format == Element::single;
  const bool is_integer = a_format == Element::int8;
  const KeepDenormals keep(is_single ? Denormals::keep : wave.mode.f32_denormals());

  Widened a;
  Widened b;
  widener(wave, a_format)(&wave.v[in.src[0].low.index()], shape.elements(), a);
  widener(wave, b_format)(&wave.v[in.src[1].low.index()], shape.elements(), b);
  constexpr u64 cbsz_abid_blgp = 0xe000000000007f00;
  if (broadcasts && (in.bits & cbsz_abid_blgp) != 0) broadcast(in, shape, a, b);

  // C is used where it lies, unless it is a constant or D overlaps a part of it.
  const Word& c_word = in.src[2].low;
  const int count = shape.results();
  Reg* d = &wave.v[in.dst.index];
  const Reg* c = c_word.is_vector() ? &wave.v[c_word.index()] : nullptr;
  Results c_copy;
  if (c == nullptr) {
    for (int i = 0; i < count; ++i)
      for_each_lane([&](int lane) { c_copy[i][lane] = c_word.constant; });
    c = c_copy.data();
  } else if (c != d && std::abs(c - d) < count) {
    std::copy_n(c, count, c_copy.begin());
    c = c_copy.data();
  }

  const auto accumulate = is_single || shape.blocks > 1 ? accumulate_simply
                          : shape.size == 16            ? accumulate_fast<16>[wave.isa]
                                                        : accumulate_fast<32>[wave.isa];
  if (!is_integer) return accumulate(shape, a, b, c, d);

  static constexpr Results zeros{};
  Results products;
  accumulate(shape, a, b, zeros.data(), products.data());
  for (int i = 0; i < count; ++i) {
    for_each_lane([&](int lane) {
      d[i][lane] = c[i][lane] + static_cast<i32>(from_words<f32>(products[i][lane]));
    });
  }
}

void multiply_accumulate_f64(Wave& wave, const Instruction& in, Shape shape) {
  const KeepDenormals keep(wave.mode.f32_denormals());
  const auto source = [&](int n, int index, int lane) {
    const auto [low, high] = in.src[n];
    const Reg* regs = low.is_vector() ? &wave.v[low.index() + 2 * index] : nullptr;
    const f64 value = regs != nullptr ? from_words<f64>(regs[0][lane], regs[1][lane])
                                      : from_words<f64>(low.constant, high.constant);
    return bit(in.bits, 61 + n) ? -value : value;  // BLGP means NEG.
  };
  Results d;
  for (int index = 0; index < shape.results(); ++index) {
    for (int lane = 0; lane < wave_size; ++lane) {
      const int b_lane = lane % 16;
      const int a_lane = b_lane / shape.size * shape.size + index * 4 + lane / 16;
      f64 sum = source(2, index, lane);
      for (int step = 0; step < wave_size; step += 16) {
        sum = std::fma(source(0, 0, a_lane + step), source(1, 0, b_lane + step), sum);
      }
      d[2 * index][lane] = field(bits_of(sum), 31, 0);
      d[2 * index + 1][lane] = field(bits_of(sum), 63, 32);
    }
  }
  std::copy_n(d.begin(), 2 * shape.results(), &wave.v[in.dst.index]);
}

}  // namespace pa::sim
