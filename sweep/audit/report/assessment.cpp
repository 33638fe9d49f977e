#include "sweep/audit/report/assessment.hpp"

#include <algorithm>
#include <tuple>

#include "support/errors.hpp"
#include "sweep/report/assessment.hpp"

namespace pa::sweep::audit {

Assessment::Assessment(Audit stored) : audit(std::move(stored)) {
  sort_binaries();
  gather_faults();
  find_doubts();
}

void Assessment::sort_binaries() {
  for (const BinaryResult& binary : audit.binaries) {
    if (binary.was_audited()) audited_.push_back(&binary);
    if (binary.was_audited() || !binary.hazards.empty()) listed_.push_back(&binary);
  }
  for (const BinaryResult& binary : audit.binaries) {
    if (binary.was_audited()) continue;
    if (!binary.has_family) {  // The outline has it among its omissions.
      if (!binary.problem.empty())
        not_audited_.push_back({binary.path, "its hazards are unknown: " + binary.problem, true});
      continue;
    }
    // A bundle may have code for chips that no device here has.
    const auto is_sibling = [&](const BinaryResult* other) { return other->path == binary.path; };
    const bool is_spare = binary.device.empty() && binary.problem != never_finished &&
                          std::ranges::any_of(audited_, is_sibling);
    const std::string whose = binary.kernel.empty() ? "" : binary.kernel + ": ";
    not_audited_.push_back({binary.path, whose + binary.problem, !is_spare});
  }
  std::ranges::copy(audit.outline.omissions, std::back_inserter(not_audited_));
}

void Assessment::gather_faults() {
  for (const BinaryResult* binary : audited_) {
    for (const Finding& finding : binary->findings) {
      // Two findings of one binary are two faults, however alike they read.
      auto shared = std::ranges::find_if(faults_, [&](const SharedFault& each) {
        return each.first().status == finding.status && each.first().fault == finding.fault &&
               each.occurrences.back().binary != binary;
      });
      if (shared == faults_.end()) shared = faults_.emplace(faults_.end());
      shared->occurrences.push_back({binary, &finding});
    }
  }
  for (SharedFault& each : faults_) {
    std::ranges::sort(each.occurrences, {}, [](const SharedFault::Occurrence& it) {
      return std::pair(it.finding->is_unused, it.binary);
    });
  }
  std::ranges::sort(faults_, {}, [](const SharedFault& each) {
    const auto [binary, finding] = each.occurrences.front();  // For the order of discovery.
    return std::tuple(finding->status, finding->tier, -std::ssize(each.occurrences), binary,
                      finding);
  });
}

void Assessment::find_doubts() {
  const auto is_partial = [](const BinaryResult* each) { return !each->problem.empty(); };
  const int64_t unjudged = std::ranges::count_if(not_audited_, &Omission::is_doubt) +
                           std::ranges::count_if(audited_, is_partial);
  if (unjudged > 0) doubts_.push_back(binaries_text(unjudged) + " could not be judged");
  if (std::ranges::any_of(audit.positive_controls, missed_its_fault))
    doubts_.emplace_back("a positive control failed");
  if (!audit.outline.has_matched()) doubts_.emplace_back("no binary of a known family matched");
}

std::vector<size_t> Assessment::fault_numbers(const BinaryResult& binary) const {
  std::vector<size_t> numbers;
  for (size_t i = 0; i < faults_.size(); ++i) {
    if (std::ranges::count(faults_[i].occurrences, &binary, &SharedFault::Occurrence::binary) > 0)
      numbers.push_back(i + 1);
  }
  return numbers;
}

int Assessment::exit_code() const {
  const auto counts = [](const SharedFault& fault) { return fault.first().counts(); };
  if (std::ranges::any_of(faults_, counts)) return exit_code::finding;
  if (std::ranges::any_of(listed_, &BinaryResult::has_new_hazard)) return exit_code::finding;
  return doubts_.empty() ? exit_code::ok : exit_code::undecided;
}

}  // namespace pa::sweep::audit
