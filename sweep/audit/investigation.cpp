// The steps, in order: see that the chip can load the binary, find the device, and calibrate what
// the binary does not say. Run the opening cases and, unless one hangs, all the others. Follow each
// failure up to a finding, and try the other schedules. Last, search the code for hazards, which
// needs no family and no device.
//
// With `--since`, each case also runs on the earlier version. If that cannot be loaded or hangs, it
// is dropped, and all faults then get one status.
#include "sweep/audit/investigation.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "repro/source/bundled.hpp"
#include "support/demangle.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "sweep/audit/calibration.hpp"
#include "sweep/audit/code_hazards.hpp"
#include "sweep/audit/fault_search.hpp"
#include "sweep/audit/finding.hpp"
#include "sweep/audit/loading.hpp"
#include "sweep/audit/schedule_hazards.hpp"
#include "sweep/audit/template_instances.hpp"
#include "sweep/store/outcome.hpp"

namespace pa::sweep::audit {
namespace {

double share_of_limit(const Checked& checked) {
  return checked.limit > 0 ? checked.error / checked.limit : 0;
}

class Investigation {
 public:
  Investigation(const Subject& subject, bool is_compared, const Services& services)
      : subject_(subject),
        services_(services),
        is_compared_(is_compared),
        before_(subject.before),
        lone_status_(is_compared ? std::optional(Status::added) : std::nullopt),
        result_{subject.path, subject.arch, subject.now.sha256, subject.has_family,
                subject.kernel} {}

  BinaryResult run() {
    if (subject_.has_family) {
      attempt([&] {
        if (is_loadable()) audit();
      });
    }
    if (!result_.arch.empty()) attempt([&] { add_code_hazards(subject_, is_compared_, result_); });
    return std::move(result_);
  }

 private:
  /// What ends a step becomes the result's problem, unless it has one.
  void attempt(const std::function<void()>& step) {
    std::string problem;
    try {
      step();
    } catch (const Unsupported& error) {
      problem = error.what();
    } catch (const ToolError& error) {
      problem = error.what();
    }
    if (result_.problem.empty()) result_.problem = problem;
  }

  bool is_loadable() {
    if (subject_.arch.empty()) return true;
    std::optional<Finding> now = load_finding(subject_.now, subject_.arch);
    std::optional<Finding> earlier = before_ ? load_finding(*before_, subject_.arch) : std::nullopt;
    if (now) {
      now->status = earlier && earlier->fault == now->fault ? Status::same : lone_status_;
      result_.findings.push_back(*now);
    } else if (earlier) {
      earlier->status = Status::fixed;
      result_.findings.push_back(*earlier);
      forget_earlier_version();
    }
    return !now;
  }

  void forget_earlier_version() {
    before_.reset();
    result_.notes.emplace_back(
        "its earlier version cannot run the cases, so its faults count as new only if it fails a "
        "plain one");
  }

  /// The first of `cases` in which `is_wanted` is true of the verdict.
  static std::optional<Case> first_with(Examiner& examiner, const std::vector<Case>& cases, Age age,
                                        bool (*is_wanted)(Verdict)) {
    for (const Case& c : cases) {
      if (is_wanted(examiner.observe(c, age).records.front()->verdict)) return c;
    }
    return std::nullopt;
  }

  void add_findings(Examiner& examiner, const std::vector<Case>& cases) {
    const FaultSearch search = search_faults(examiner, cases);
    for (const KnownFault& fault : search.faults)
      result_.findings.push_back(finding_of(examiner, fault, subject_.now.source.device));
    if (search.gave_up)
      result_.notes.emplace_back("it fails in so many ways that not all were followed up");
  }

  /// Each run of a kernel that does not end takes long, so one that hangs on a plain case gets no
  /// others.
  std::vector<Case> cases_after_opening(const CaseSpace& space, const RunCases& run) {
    std::vector<Case> opening = cases_of(opening_cases(space));
    Examiner examiner(space, run, before_, lone_status_);
    examiner.prefetch(opening);
    const auto is_hang = [](Verdict verdict) { return verdict == Verdict::hang; };
    if (first_with(examiner, opening, Age::now, is_hang)) {
      hangs_ = true;
      result_.notes.emplace_back("it does not end on a plain case, so the others were not run");
      return opening;
    }
    if (const auto hung =
            before_ ? first_with(examiner, opening, Age::before, is_hang) : std::nullopt) {
      add_findings(examiner, {*hung});
      std::erase_if(result_.findings, [](const Finding& it) { return it.status != Status::fixed; });
      forget_earlier_version();
    }
    const bool has_lost_baseline = subject_.before && !before_;
    if (has_lost_baseline && !first_with(examiner, opening, Age::now, is_finding))
      lone_status_ = Status::same;
    return cases_of(all_cases(space));
  }

  void audit() {
    const CaseSpace space(calibrated(pins_with_device()), result_.arch);
    const RunCases run = [this](const std::vector<Case>& cases) { return run_and_note(cases); };
    add_opening_notes();
    const std::vector<Case> cases = cases_after_opening(space, run);
    Examiner examiner(space, run, before_, lone_status_);
    services_.announce(cases, result_.arch);
    examiner.prefetch(cases);
    count_cases(examiner, cases);
    note_missed_instances(space, cases);
    if (before_) compare_outputs(examiner, cases);
    add_findings(examiner, cases);
    tidy_findings();
    if (result_.is_simulated && !space.is_pinned("schedule") && !hangs_) try_schedules(space);
    if (!errors_.empty()) {
      result_.problem =
          fmt::format("{} ended in ERROR: {}: {}", count_of(std::ssize(errors_), "run"),
                      errors_[0]->reason, case_command(errors_[0]->c));
    }
  }

  /// These runs add nothing to the coverage, and one that ends in ERROR leaves no doubt.
  void try_schedules(const CaseSpace& space) {
    Examiner examiner(space, services_.run, before_, lone_status_);
    result_.hazards = schedule_hazards(examiner, cases_of(schedule_cases(space)), lone_status_);
  }

  void add_opening_notes() {
    if (lone_status_ && !subject_.before) result_.notes.emplace_back("it was added");
    if (!subject_.earlier_path.empty())
      result_.notes.push_back("it is compared with " + subject_.earlier_path);
    const Case& pins = subject_.now.source;
    if (!field("check").is_given(pins) || pins.check == CheckLevel::full) return;
    result_.notes.emplace_back(
        pins.check == CheckLevel::off
            ? "with --check off, no output was compared"
            : "with --check sample, most sequences of a ragged call were not compared");
  }

  /// A fault that has spread is new, and needs no second entry for where it was before.
  void tidy_findings() {
    std::set<std::string> new_faults;
    for (const Finding& finding : result_.findings) {
      if (finding.status == Status::added) new_faults.insert(finding.fault);
    }
    std::multimap<Tier, Finding> kept;
    for (const Finding& finding : std::exchange(result_.findings, {})) {
      if (finding.status != Status::same || !new_faults.contains(finding.fault))
        kept.emplace(finding.tier, finding);
    }
    for (const auto& [tier, finding] : kept) result_.findings.push_back(finding);
  }

  Case pins_with_device() {
    const Record found = services_.find_device(subject_.now.source, subject_.arch);
    if (!found.device.kind)
      throw ToolError("{}", found.notes.empty() ? found.reason : found.notes.front());
    if (result_.arch.empty()) result_.arch = found.kernel.arch;
    result_.device = device_text(found.device);
    result_.is_simulated = found.device.is_simulated();
    Case pins = subject_.now.source;
    if (!pins.device.kind) field("device").set(pins, name_of(*found.device.kind));
    return pins;
  }

  /// What passes on either version is what the binary takes: a change may have broken it.
  Case calibrated(const Case& pins) {
    const auto passes = [&](const Case& c) {
      return services_.run({c})[0]->verdict == Verdict::ok ||
             (before_ && services_.run({on_version(c, *before_)})[0]->verdict == Verdict::ok);
    };
    const Calibration calibration = calibrate(CaseSpace(pins, result_.arch), passes);
    if (!calibration.note.empty()) result_.notes.push_back(calibration.note);
    return calibration.pins;
  }

  std::vector<const Record*> run_and_note(const std::vector<Case>& cases) {
    const std::vector<const Record*> records = services_.run(cases);
    for (size_t i = 0; i < records.size(); ++i) {
      const Record* record = records[i];
      const Case& now = subject_.now.source;
      const Case& c = cases[i];
      if (record->verdict == Verdict::error && std::ranges::count(errors_, record) == 0)
        errors_.push_back(record);
      const bool is_now = c.kernel == now.kernel && c.rev == now.rev;
      const std::string& seen = record->kernel.sha256;
      if (is_now && is_bundled(c.kernel) && !seen.empty()) result_.sha256 = seen;
      if (!seen.empty() && !is_bundled(c.kernel) && seen != expected_sha256(is_now, seen))
        throw ToolError("{} changed during the audit", record->kernel.name);
      if (is_now) add_coverage(result_.coverage, record->coverage);
    }
    return records;
  }

  /// A container's is known only from its first record.
  const std::string& expected_sha256(bool is_now, const std::string& seen) {
    const BinaryVersion& version = is_now ? subject_.now : *subject_.before;
    return version.is_container ? first_hashes_.try_emplace(is_now, seen).first->second
                                : version.sha256;
  }

  void count_cases(Examiner& examiner, const std::vector<Case>& cases) {
    bool has_compared = false;
    for (const Case& c : cases) {
      const Observation& now = examiner.observe(c, Age::now);
      if (is_decided(now.records.front()->verdict)) ++result_.cases;
      const Record& last = *now.records.back();
      if (is_finding(last.verdict) || (last.checked && last.checked->rows > 0)) has_compared = true;
    }
    if (result_.cases == 0) {
      result_.problem = "it took none of the cases";
    } else if (!has_compared && subject_.now.source.check != CheckLevel::off) {
      result_.problem = "no case had a row to compare";
    }
  }

  /// Coverage counts only the kernels that were launched.
  void note_missed_instances(const CaseSpace& space, const std::vector<Case>& cases) {
    const std::set<std::string> missed = instances_missed_by(space, cases);
    if (missed.empty()) return;
    result_.notes.push_back(fmt::format("no case runs {} of its {} instances, such as {}",
                                        missed.size(), space.kernel().instances().size(),
                                        short_name(*missed.begin())));
  }

  void compare_outputs(Examiner& examiner, const std::vector<Case>& cases) {
    OutputChange& change = result_.output.emplace();
    for (const Case& c : cases) {
      const Record& now = *examiner.observe(c, Age::now).records.back();
      const Record& before = *examiner.observe(c, Age::before).records.back();
      if (now.verdict != Verdict::ok || before.verdict != Verdict::ok || !now.checked) continue;
      ++change.compared;
      if (now.checked->output_crc32 != before.checked->output_crc32) ++change.changed;
      change.error_before = std::max(change.error_before, share_of_limit(*before.checked));
      change.error_now = std::max(change.error_now, share_of_limit(*now.checked));
    }
  }

  const Subject& subject_;
  const Services& services_;
  bool is_compared_;
  std::optional<BinaryVersion> before_;
  std::optional<Status> lone_status_;
  bool hangs_ = false;  ///< On a plain case.
  std::vector<const Record*> errors_;
  std::map<bool, std::string> first_hashes_;
  BinaryResult result_;
};

}  // namespace

BinaryResult investigate(const Subject& subject, bool is_compared, const Services& services) {
  return Investigation(subject, is_compared, services).run();
}

std::vector<NamedCase> planned_cases(const Subject& subject) {
  const Case& pins = subject.now.source;
  const std::string arch =
      subject.arch.empty() ? likely_arch(pins, *open_source(pins)) : subject.arch;
  const auto always = [](const Case& /*c*/) { return true; };
  return all_cases(CaseSpace(calibrate(CaseSpace(pins, arch), always).pins, arch));
}

}  // namespace pa::sweep::audit
