// VOPC: vector comparisons. The opcode space is regular, so the rows are generated: an opcode is
// the first of its type, plus its Relation, plus 0x10 for the v_cmpx form that also writes EXEC.
#include <string_view>

#include "sim/isa/arithmetic.hpp"
#include "sim/isa/lanewise.hpp"

namespace pa::sim {
namespace {

constexpr u16 cmpx_distance = 0x10;

/// In the order of Relation.
constexpr std::string_view float_relations[] = {"f",   "lt",  "eq",  "le",  "gt",  "lg",
                                                "ge",  "o",   "u",   "nge", "nlg", "ngt",
                                                "nle", "neq", "nlt", "tru"};
constexpr std::string_view integer_relations[] = {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};

/// One handler serves all the relations of a type.
template <class T>
void v_cmp(Wave& wave, const Instruction& in) {
  const u32 relation = in.number % (std::is_integral_v<T> ? 8 : 16);
  const u32 if_less = ones_if((relation & lt) != 0);
  const u32 if_equal = ones_if((relation & eq) != 0);
  const u32 if_greater = ones_if((relation & gt) != 0);
  const u32 if_unordered = ones_if((relation & unordered) != 0);
  const auto holds = [=](T a, T b) {
    const u32 otherwise =
        std::is_integral_v<T> ? if_greater : blend(ones_if(a > b), if_greater, if_unordered);
    return blend(ones_if(a < b), if_less, blend(ones_if(a == b), if_equal, otherwise)) != 0;
  };
  apply_lanewise(wave, in, holds, signature_of(holds));
}

/// Whether `classes` has the bit for x's class. From bit 0: signalling and quiet NaN; negative
/// infinity, normal, denormal and zero; and the positive ones in the opposite order.
template <class T>
bool in_class(T x, u32 classes) {
  constexpr int mantissa_bits = sizeof(T) == 2 ? 10 : sizeof(T) == 4 ? 23 : 52;
  constexpr u64 sign = u64{1} << (bits_in<T> - 1);
  constexpr u64 least_normal = u64{1} << mantissa_bits;
  constexpr u64 infinity = sign - least_normal;
  const u64 magnitude = bits_of(x) & (sign - 1);
  if (magnitude > infinity) return bit(classes, bit(magnitude, mantissa_bits - 1) ? 1 : 0);
  const int size = magnitude == 0 ? 0 : magnitude < least_normal ? 1 : magnitude < infinity ? 2 : 3;
  return bit(classes, (bits_of(x) & sign) != 0 ? 5 - size : 6 + size);
}

template <Handler Compare>
void and_write_exec(Wave& wave, const Instruction& in) {
  Compare(wave, in);
  wave.set_exec(wave.pair(in.sdst));
}

template <class T>
constexpr Semantics cmp_class = lanes<in_class<T>>;
template <class T>
constexpr Semantics cmpx_class =
    with_types<bool, T, u32>(untuned<and_write_exec<run_lanewise<in_class<T>>>>);

/// The v_cmp and v_cmpx rows of one type.
template <class T>
class Comparisons {
 public:
  constexpr Comparisons(u16 first, std::string_view type) {
    for (size_t i = 0; i < 2 * count; ++i) {
      const bool cmpx = i >= count;
      const std::string_view relation =
          (count == 8 ? integer_relations : float_relations)[i % count];
      char* end = names_[i].data();
      for (const std::string_view piece :
           {cmpx ? "v_cmpx_" : "v_cmp_", relation.data(), "_", type.data()}) {
        end = std::ranges::copy(piece, end).out;
      }
      rows_[i] = {
          static_cast<u16>(first + i % count + (cmpx ? cmpx_distance : 0)), names_[i].data(),
          with_types<bool, T, T>(cmpx ? untuned<and_write_exec<v_cmp<T>>> : tuned<v_cmp<T>>),
          cmpx ? int{writes_exec} : 0};
    }
  }

  constexpr operator std::span<const Opcode>() const { return rows_; }

 private:
  static constexpr size_t count = std::is_integral_v<T> ? 8 : 16;
  std::array<std::array<char, 16>, 2 * count> names_{};
  std::array<Opcode, 2 * count> rows_{};
};

// clang-format off
constexpr Opcode class_tests[] = {
    {0x10, "v_cmp_class_f32",  cmp_class<f32>},
    {0x11, "v_cmpx_class_f32", cmpx_class<f32>, writes_exec},
    {0x12, "v_cmp_class_f64",  cmp_class<f64>},
    {0x13, "v_cmpx_class_f64", cmpx_class<f64>, writes_exec},
    {0x14, "v_cmp_class_f16",  cmp_class<f16>},
    {0x15, "v_cmpx_class_f16", cmpx_class<f16>, writes_exec},
};
// clang-format on

constexpr Comparisons<f16> of_f16(0x20, "f16");
constexpr Comparisons<f32> of_f32(0x40, "f32");
constexpr Comparisons<f64> of_f64(0x60, "f64");
constexpr Comparisons<i16> of_i16(0xa0, "i16");
constexpr Comparisons<u16> of_u16(0xa8, "u16");
constexpr Comparisons<i32> of_i32(0xc0, "i32");
constexpr Comparisons<u32> of_u32(0xc8, "u32");
constexpr Comparisons<i64> of_i64(0xe0, "i64");
constexpr Comparisons<u64> of_u64(0xe8, "u64");

}  // namespace

constinit const DispatchArray<0x100> vopc_opcodes(class_tests, of_f16, of_f32, of_f64, of_i16,
                                                  of_u16, of_i32, of_u32, of_i64, of_u64);

}  // namespace pa::sim
