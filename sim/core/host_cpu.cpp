#include "sim/core/host_cpu.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "support/errors.hpp"

namespace pa::sim {
namespace {

HostIsa best_host_isa() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
    return HostIsa::portable;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return avx512 ? HostIsa::avx512 : HostIsa::avx2;
}

}  // namespace

HostIsa choose_host_isa() {
  const char* variable = std::getenv("PA_SIM_ISA");
  const std::string_view limit = variable != nullptr ? variable : "";
  if (limit.empty() || limit == "avx512") return best_host_isa();
  if (limit == "avx2") return std::min(HostIsa::avx2, best_host_isa());
  if (limit == "portable") return HostIsa::portable;
  throw UsageError("PA_SIM_ISA is '{}', and must be portable, avx2 or avx512", limit);
}

}  // namespace pa::sim
