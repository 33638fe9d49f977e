#include "repro/run/call_limits.hpp"

#include <algorithm>

namespace pa {
namespace {

double multiply_adds(const Problem& problem, const Sequence& sequence) {
  return static_cast<double>(sequence.qlen) * static_cast<double>(sequence.ctx) *
         static_cast<double>(problem.num_q_heads * (problem.head_size + problem.v_size()));
}

}  // namespace

std::optional<double> time_limit(std::optional<double> timeout,
                                 const std::vector<const Call*>& calls,
                                 const DeviceIdentity& device) {
  if (device.is_simulated() || timeout == 0) return std::nullopt;
  if (timeout) return *timeout * static_cast<double>(calls.size());
  // Generous: a slow but sound kernel must never be called a HANG.
  double work = 0;
  for (const Call* call : calls) {
    for (const Sequence& sequence : call->sequences) work += multiply_adds(call->problem, sequence);
  }
  return 20 + work / (device.kind == DeviceKind::host ? 5e7 : 1e9);
}

std::optional<double> time_limit(std::optional<double> timeout, RuntimeCall::Pace pace) {
  if (timeout == 0) return std::nullopt;
  // A short --timeout is meant for the kernel.
  const double seconds = std::max(timeout.value_or(30), 10.0);
  return pace == RuntimeCall::Pace::slow ? std::max(seconds, 120.0) : seconds;
}

SimOptions sim_options_for(const Case& c, const Call& call, int64_t number, int threads) {
  SimOptions options{
      .checks = c.sim_checks, .trace = static_cast<int>(c.trace), .threads = threads};
  for (const Sequence& sequence : call.sequences) {
    options.multiply_adds = std::max(options.multiply_adds, multiply_adds(call.problem, sequence));
  }
  if (c.timeout != 0) options.timeout = c.timeout;
  if (c.check != CheckLevel::off) options.checks.push_back(&sim::read_only_check);
  if (c.poisons(Poison::registers)) options.poison_seed = c.seed * 1'000'003ULL + number;
  return options;
}

}  // namespace pa
