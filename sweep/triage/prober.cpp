#include "sweep/triage/prober.hpp"

#include <algorithm>
#include <cmath>

#include "repro/case/command.hpp"
#include "repro/case/signature.hpp"
#include "support/log.hpp"
#include "sweep/matrix/plan.hpp"

namespace pa::sweep {
namespace {

/// Enough to see a fault of this frequency 99 times in 100.
int64_t trials_to_see(const Result& result) {
  constexpr double most = 50;
  const double misses =
      1 - static_cast<double>(result.failures()) / static_cast<double>(result.trials());
  if (misses == 0) return 1;
  return std::llround(std::min(most, std::ceil(std::log(0.01) / std::log(misses))));
}

}  // namespace

Result Prober::adopt(const Case& c, int64_t trials) {
  Result all;
  // As cases of their own, the trials run side by side.
  for (const Result& one : run_all_(std::vector(trials, c), 1)) all.add(one.telling());
  processes_ += trials;
  if (all.failures() > 0) {
    fault_ = all.record();
    by_command_[case_command(c)] = all;
    if (trials_to_see(all) > trials_each_) {
      trials_each_ = trials_to_see(all);
      std::erase_if(by_command_, [](const auto& entry) { return entry.second.failures() == 0; });
    }
  }
  return all;
}

void Prober::prefetch(std::vector<Case> cases) {
  std::erase_if(cases, [&](const Case& c) { return by_command_.contains(case_command(c)); });
  auto results = run_all_(cases, trials_each_);
  for (size_t i = 0; i < cases.size(); ++i) {
    log::debug("{}  {}", results[i].label(), case_command(cases[i]));
    processes_ += results[i].trials();
    by_command_[case_command(cases[i])] = std::move(results[i]);
  }
}

const Result& Prober::run(const Case& c) {
  prefetch({c});
  return by_command_.at(case_command(c));
}

bool Prober::is_same_fault(const Result& result) const {
  Signature seen(result.record());
  seen.side.reset();  // Another placement guards the other side.
  return may_be_same_fault(seen, Signature(fault_));
}

bool Prober::still_fails(const Case& c) {
  if (!contradiction(c).empty()) return false;
  const Result& result = run(c);
  const bool keeps_cause =
      cause_kind(fault_).empty() || cause_kind(result.record()) == cause_kind(fault_);
  return is_same_fault(result) && keeps_cause &&
         result.record().kernel.sha256 == fault_.kernel.sha256;
}

}  // namespace pa::sweep
