// The choices that a case makes among types and devices. choices.cpp has their spellings.
#pragma once

#include <optional>

namespace pa {

/// `automatic` and `fp8` are requests: Q's type and the chip decide what they stand for.
enum class DType { automatic, bf16, fp16, fp32, int8, fp8, fp8_e4m3, fp8_e4m3fnuz, fp8_e5m2 };
enum class Causal { yes, no };
enum class Placement { guard_end, guard_start, plain, torch };
enum class DeviceKind { hip, cuda, sim, host };

constexpr bool is_8_bit(DType type) {
  return type == DType::int8 || type == DType::fp8 || type == DType::fp8_e4m3 ||
         type == DType::fp8_e4m3fnuz || type == DType::fp8_e5m2;
}

constexpr bool has_guards(Placement placement) {
  return placement == Placement::guard_end || placement == Placement::guard_start;
}

struct DeviceChoice {
  std::optional<DeviceKind> kind;  ///< Nothing for `auto`.
  std::optional<int> index;

  bool is_gpu() const { return kind == DeviceKind::hip || kind == DeviceKind::cuda; }
  bool operator==(const DeviceChoice&) const = default;
};

}  // namespace pa
