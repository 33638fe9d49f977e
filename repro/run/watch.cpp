#include "repro/run/watch.hpp"

#include <algorithm>

namespace pa {
namespace {

double multiply_adds(const Case& c, const Sequence& sequence) {
  return static_cast<double>(sequence.qlen) * static_cast<double>(sequence.ctx) *
         static_cast<double>(2 * c.num_q_heads * c.head_size);
}

}  // namespace

std::optional<double> time_limit(const Call& call, const DeviceIdentity& device) {
  if (device.is_simulated() || call.c.timeout == 0) return std::nullopt;
  if (call.c.timeout) return call.c.timeout;
  // Generous: a slow but sound kernel must never be called a HANG.
  double work = 0;
  for (const Sequence& sequence : call.sequences) work += multiply_adds(call.c, sequence);
  return 20 + work / (device.kind == "host" ? 5e7 : 1e9);
}

Watch watch_for(const Call& call, int64_t number, int threads) {
  const Case& c = call.c;
  Watch watch{.checks = c.sim_checks, .trace = static_cast<int>(c.trace), .threads = threads};
  for (const Sequence& sequence : call.sequences) {
    watch.multiply_adds = std::max(watch.multiply_adds, multiply_adds(c, sequence));
  }
  if (c.timeout != 0) watch.timeout = c.timeout;
  if (c.check != CheckLevel::off) watch.checks.push_back(SimCheck::read_only);
  if (c.poisons(Poison::registers)) watch.poison_seed = c.seed * 1'000'003ULL + number;
  return watch;
}

Watch with_every_check(Watch watch) {
  using enum SimCheck;
  watch.checks = {lds_races, lds_range, barriers, read_only};
  watch.clipped_loads = true;
  return watch;
}

}  // namespace pa
