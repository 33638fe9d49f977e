// The modifiers of sources and results. They live here, once, so that a handler is only its loop.
#include "sim/isa/lanewise.hpp"

namespace pa::sim {
namespace {

/// A Word's modifiers, as steps that take no branch.
class Modifiers {
 public:
  explicit Modifiers(Word word)
      : left_(32 - width_of(word.part) - shift_of(word.part)), right_(32 - width_of(word.part)) {
    const u32 sign = word.half ? 1U << 15 : 1U << 31;
    keep_ = (word.sign_extend ? ~0U : ~0U >> right_) & ~(word.abs ? sign : 0);
    flip_ = word.neg ? sign : 0;
  }
  u32 operator()(u32 value) const {
    return (static_cast<u32>(static_cast<i32>(value << left_) >> right_) & keep_) ^ flip_;
  }

 private:
  int left_;
  int right_;
  u32 keep_;
  u32 flip_;
};

void prepare(const Wave& wave, Word word, Reg& out) {
  const Modifiers modify(word);
  if (word.is_vector()) {
    const Reg& in = wave.v[word.index()];
    for_each_lane([&](int lane) { out[lane] = modify(in[lane]); });
  } else {
    const u32 value = modify(wave.scalar(word));
    for_each_lane([&](int lane) { out[lane] = value; });
  }
  if (word.widen) {
    for_each_lane([&](int lane) { out[lane] = bits_of(Fp16::decode(out[lane] & 0xffff)); });
  }
}

/// OMOD and CLAMP.
template <class T>
T scale_and_clamp(T value, const Destination& dst, Mode mode) {
  // OMOD does nothing in IEEE mode, or where results keep their denormals, as f16 and f64 do here.
  if constexpr (std::is_same_v<T, f32>) {
    constexpr f32 factors[] = {1, 2, 4, 0.5};
    const bool flushes = !bit(static_cast<u32>(mode.f32_denormals()), 1);
    if (dst.omod != 0 && flushes && !mode.ieee()) value = value * factors[dst.omod] + 0.0F;
  }
  if (!dst.clamp) return value;
  if (std::isnan(+value)) return mode.dx10_clamp() ? T(0.0F) : value;
  return value <= 0 ? T(0.0F) : value > 1 ? T(1.0F) : value;
}

[[gnu::noinline]] void apply_output_modifiers(Wave& wave, const Instruction& in) {
  const Type type = in.opcode->semantics.result;
  const KeepDenormals keep(type.bits == 64 ? wave.mode.f32_denormals() : Denormals::keep);
  Reg* result = &wave.v[reg::result];
  const auto adjust = [&](auto value) {
    return bits_of(scale_and_clamp(value, in.dst, wave.mode));
  };
  for (int lane = 0; lane < wave_size; ++lane) {
    u32& low = result[0][lane];
    u32& high = result[1][lane];
    if (type.bits == 64) {
      put(result, lane, adjust(from_words<f64>(low, high)));
    } else if (type.bits == 32) {
      low = adjust(from_words<f32>(low));
      high = adjust(from_words<f32>(high));
    } else {
      low = adjust(from_words<f16>(low)) | adjust(from_words<f16>(low >> 16)) << 16;
    }
  }
}

void commit(Wave& wave, const Instruction& in) {
  const Destination dst = in.dst;
  Reg* result = &wave.v[reg::result];
  Reg* out = &wave.v[dst.index];
  if (dst.clamp || dst.omod != 0) apply_output_modifiers(wave, in);
  if (dst.part != Part::dword) {
    const int shift = shift_of(dst.part);
    const int spare = 32 - width_of(dst.part);
    const u32 part = ~0U >> spare << shift;
    const u32 written = dst.rest == Rest::sign_extend ? ~0U : part;
    const u32 kept = dst.rest == Rest::preserve ? ~part : 0;
    for_each_lane([&](int lane) {
      const auto value = static_cast<u32>(static_cast<i32>((*result)[lane] << spare) >> spare);
      (*result)[lane] = (value << shift & written) | ((*out)[lane] & kept);
    });
  }
  for (int i = 0; i < in.opcode->semantics.result.registers(); ++i) {
    copy_lanes(wave.exec(), result[i], out[i]);
  }
}

}  // namespace

constinit const Variants<void (*)(const Wave&, Word, Reg&)> prepare_word = tuned<prepare>;
constinit const Variants<Handler> commit_result = tuned<commit>;

}  // namespace pa::sim
