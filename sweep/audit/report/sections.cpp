#include "sweep/audit/report/sections.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/core.h>

#include "support/demangle.hpp"
#include "support/text.hpp"
#include "sweep/audit/report/hazards.hpp"
#include "sweep/audit/report/names.hpp"
#include "sweep/escape.hpp"
#include "sweep/report/overview.hpp"

namespace pa::sweep::audit {
namespace {

constexpr size_t most_paths = 12;

const char* tier_text(Tier tier) {
  switch (tier) {
    case Tier::padding:
      return "that need empty sequences or padding";
    case Tier::poison:
      return "that need poison";
    case Tier::huge_cache:
      return "that need a huge cache";
    case Tier::ordinary:
      break;
  }
  return "that ordinary traffic reaches";
}

/// In the singular, and as a heading starts.
const char* fault_noun(std::optional<Status> status) {
  if (status == Status::added) return "New fault";
  if (status == Status::fixed) return "Fixed fault";
  if (status == Status::same) return "Unchanged fault";
  return "Fault";
}

std::string heading_of(const SharedFault& fault, size_t number) {
  const auto effects =
      distinct(texts_of(fault.occurrences, [](auto each) { return each.finding->effect; }));
  const std::string& trigger = fault.first().trigger;
  return fmt::format("Fault {}: {}{}{}", number, prose_list(effects, "or"),
                     trigger.empty() ? "" : " ", trigger);
}

std::string section_of(const Finding& finding) {
  return fmt::format("{}s {}", fault_noun(finding.status), tier_text(finding.tier));
}

std::string output_text(const std::optional<OutputChange>& change) {
  if (!change || change->compared == 0) return "";
  if (change->changed == 0) return "the same bits";
  return fmt::format("other bits in {} of {}; error {:.2f} of its limit, was {:.2f}",
                     change->changed, count_of(change->compared, "case"), change->error_now,
                     change->error_before);
}

Table table_of(const Assessment& assessment) {
  const bool is_compared = assessment.audit.outline.is_compared;
  Table table{{"binary", "chip", "verdict", "cases", "coverage", "faults", "hazards"}};
  if (is_compared) table.header.emplace_back("output");
  for (const BinaryResult* binary : assessment.listed()) {
    const auto numbers =
        texts_of(assessment.fault_numbers(*binary), [](size_t n) { return std::to_string(n); });
    const bool fails =
        std::ranges::any_of(binary->findings, &Finding::counts) || binary->has_new_hazard();
    std::vector<Table::Entry> row{{binary->label()},
                                  {binary->arch},
                                  {verdict_of(*binary), table.rows.size(), fails},
                                  {with_commas(binary->cases)},
                                  {binary->share() ? percent_text(*binary->share()) : ""},
                                  {join(numbers, ", ")},
                                  {hazard_count_text(*binary)}};
    if (is_compared) row.push_back({output_text(binary->output)});
    table.rows.push_back(std::move(row));
  }
  return table;
}

Bullets notes_of(const Assessment& assessment) {
  std::map<std::string, std::vector<std::string>> names_by_note;
  for (const BinaryResult* binary : assessment.listed()) {
    for (const std::string& note : binary->notes)
      names_by_note[note].push_back(name_of_binary(*binary));
    if (!binary->problem.empty()) names_by_note[binary->problem].push_back(name_of_binary(*binary));
  }
  Bullets bullets;
  for (const auto& [note, names] : names_by_note)
    bullets.items.push_back(first_few(names) + ": " + note);
  return bullets;
}

Bullets gaps_of(const Assessment& assessment) {
  constexpr int64_t most_kernels = 4;  // A library has hundreds.
  Bullets bullets;
  for (const BinaryResult* binary : assessment.audited()) {
    int64_t with_gaps = 0;
    for (const KernelCoverage& kernel : binary->coverage) {
      if (kernel.gaps.empty() || ++with_gaps > most_kernels) continue;

      bullets.items.push_back(
          fmt::format("{}{}: {}", name_of_binary(*binary),
                      binary->coverage.size() > 1 ? ", " + short_name(kernel.symbol) : "",
                      longest_gaps_text(kernel)));
    }
    if (with_gaps > most_kernels) {
      bullets.items.push_back(fmt::format("{}: --json has {}", name_of_binary(*binary),
                                          count_of(with_gaps - most_kernels, "more kernel")));
    }
  }
  return bullets;
}

/// A repository has thousands of other kernels, so those are counted by folder.
Bullets omissions_of(const Assessment& assessment) {
  Bullets bullets;
  std::map<std::string, std::vector<std::string>> paths_by_reason;
  for (const Omission& each : assessment.not_audited()) {
    if (each.is_doubt) {
      bullets.items.push_back(each.path + ": " + each.reason);
    } else {
      paths_by_reason[each.reason].push_back(each.path);
    }
  }
  for (const auto& [reason, paths] : paths_by_reason) {
    std::map<std::string, int64_t> by_folder;
    for (const std::string& path : paths) ++by_folder[std::filesystem::path(path).parent_path()];
    const auto counts = texts_of(by_folder, [](const auto& each) {
      return fmt::format("{} in {}", each.second, each.first);
    });
    bullets.items.push_back(
        fmt::format("{}: {}", reason, prose_list(paths.size() > most_paths ? counts : paths)));
    if (reason != was_removed && paths.size() > most_paths &&
        std::ranges::all_of(assessment.audit.outline.binaries, &BinaryResult::has_family))
      bullets.items.back() += "; --path chooses some to search for hazards";
  }
  return bullets;
}

Bullets setting_of(const Assessment& assessment) {
  const Audit& audit = assessment.audit;
  Bullets bullets;
  for (const std::string& device : distinct(texts_of(audit.binaries, &BinaryResult::device)))
    bullets.items.push_back("device: " + device);
  for (const std::string& text : distinct(texts_of(audit.positive_controls, positive_control_text)))
    bullets.items.push_back(text);
  if (audit.positive_controls.empty()) bullets.items.emplace_back("no positive control");
  for (const RunInfo& run : audit.runs)
    std::ranges::copy(run.incidents, std::back_inserter(bullets.items));
  return bullets;
}

std::string counts_of(const Assessment& assessment) {
  const auto& audited = assessment.audited();
  int64_t cases = 0;
  for (const BinaryResult* binary : audited) cases += binary->cases;
  std::string text = fmt::format("{} audited, with {}.", binaries_text(std::ssize(audited)),
                                 count_of(cases, "case"));
  if (const int64_t unchanged = assessment.audit.outline.unchanged; unchanged > 0)
    text += fmt::format(" {} unchanged.", with_commas(unchanged));
  if (!assessment.not_audited().empty())
    text += fmt::format(" {} not audited.", with_commas(std::ssize(assessment.not_audited())));
  const auto is_on_a_gpu = [](const BinaryResult* each) {
    return each->cases > 0 && !each->is_simulated;
  };
  if (std::ranges::any_of(audited, &BinaryResult::is_simulated))
    text += std::ranges::any_of(audited, is_on_a_gpu) ? " Partly simulated on the CPU."
                                                      : " Simulated on the CPU.";
  return text;
}

std::string coverage_of(const Assessment& assessment) {
  std::vector<double> shares;
  for (const BinaryResult* binary : assessment.audited()) {
    if (binary->share()) shares.push_back(*binary->share());
  }
  if (shares.empty()) return "";
  std::ranges::sort(shares);
  if (shares.size() == 1)
    return fmt::format("Coverage: {} of its instructions ran.", percent_text(shares[0]));
  return fmt::format(
      "Coverage: {} of the instructions ran in the median binary, and {} in the lowest.",
      percent_text(shares[(shares.size() - 1) / 2]), percent_text(shares[0]));
}

const char* all_clear_text(const Assessment& assessment) {
  if (!assessment.audited().empty()) return "no findings";
  if (std::ranges::any_of(assessment.audit.outline.binaries, &BinaryResult::has_family))
    return "this shard has no binary";
  return assessment.not_audited().empty() ? "no binary changed"
                                          : "no binary changed that could be audited";
}

std::string conclusion_of(const Assessment& assessment) {
  std::map<std::optional<Status>, int64_t> faults;
  std::map<std::optional<Status>, std::set<const BinaryResult*>> binaries;
  for (const SharedFault& fault : assessment.faults()) {
    ++faults[fault.first().status];
    for (const auto& each : fault.occurrences) binaries[fault.first().status].insert(each.binary);
  }
  std::vector<std::string> parts;
  parts.reserve(faults.size());
  for (const auto& [status, count] : faults) {
    parts.push_back(fmt::format("{} in {}", count_of(count, lower(fault_noun(status))),
                                binaries_text(std::ssize(binaries[status]))));
  }
  std::ranges::copy(hazard_change_texts(assessment), std::back_inserter(parts));
  std::ranges::copy(assessment.doubts(), std::back_inserter(parts));
  if (parts.empty()) parts.emplace_back(all_clear_text(assessment));
  return conclusion_text(assessment.exit_code(), parts);
}

}  // namespace

Document summary_of(const Assessment& assessment) {
  return {Bullets{distinct({counts_of(assessment), coverage_of(assessment)})},
          Paragraph{conclusion_of(assessment), true}};
}

Document faults_of(const Assessment& assessment) {
  Document document;
  std::string section;
  size_t number = 0;
  for (const SharedFault& fault : assessment.faults()) {
    const Finding& first = fault.first();
    if (section != section_of(first)) {
      section = section_of(first);
      document.emplace_back(Heading{section, 2});
    }
    const auto names =
        texts_of(fault.occurrences, [](auto each) { return name_of_binary(*each.binary); });
    document.emplace_back(Heading{heading_of(fault, ++number), 3});
    document.emplace_back(Code{
        fmt::format("# in {}: {}\n# {} {}\n{}\n", binaries_text(std::ssize(names)),
                    one_line(first_few(names)), first.label, one_line(first.reason), first.command),
        "sh"});
  }
  return document;
}

Document binaries_of(const Assessment& assessment) {
  Document document;
  if (!assessment.listed().empty()) document = {Heading{"Binaries"}, table_of(assessment)};
  const auto add = [&](const char* heading, const Bullets& bullets) {
    if (!bullets.items.empty()) append(document, {Heading{heading}, bullets});
  };
  add("Notes", notes_of(assessment));
  add("Code that was not reached: addresses (instructions)", gaps_of(assessment));
  add("Not audited", omissions_of(assessment));
  if (!assessment.audited().empty()) add("What ran", setting_of(assessment));
  return document;
}

std::string verdict_of(const BinaryResult& binary) {
  const auto counted = std::ranges::find_if(binary.findings, &Finding::counts);
  if (counted != binary.findings.end()) return counted->label;
  if (binary.has_new_hazard()) return "new hazard";
  if (!binary.problem.empty()) return "INCOMPLETE";
  if (!binary.has_family) return "not run";
  return std::ranges::count(binary.findings, Status::same, &Finding::status) > 0 ? "no new finding"
                                                                                 : "OK";
}

std::string finding_text(const Finding& finding) {
  return fmt::format("{}{} {}", finding.status ? name_of(*finding.status) + ": " : "",
                     finding.label, finding.reason);
}

}  // namespace pa::sweep::audit
