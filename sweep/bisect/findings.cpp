#include "sweep/bisect/findings.hpp"

#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "repro/case/command.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

/// Of an end of the history or of a change, whose binaries have all run.
Result result_at(const Bisection& found, const Version& version) {
  return found.search.result_of(version)->for_same_binary(version.c, case_command(version.c));
}

std::string brief_name(const Bisection& found, const Version& version) {
  return found.git ? version.name.substr(0, 10) : version.name;
}

std::string long_name(const Bisection& found, const std::string& name) {
  return found.git ? name + "  " + found.git->summary(name) : name;
}

std::vector<std::string> suspects(const Change& change) {
  auto names = texts_of(change.hidden, &Version::name);
  names.push_back(change.after.name);
  return names;
}

size_t distinct_binaries(const Bisection& found) {
  std::set<std::string_view> binaries;
  for (const Stretch& stretch : found.stretches) binaries.insert(stretch.first.binary);
  return binaries.size();
}

std::string short_hash(const KernelIdentity& binary) { return binary.sha256.substr(0, 12); }

Table verdict_table(const Bisection& found) {
  Table table{{"from", found.git ? "commits" : "files", "sha256", "verdict", ""}};
  for (const Stretch& stretch : found.stretches) {
    const Result* result = found.search.result_of(stretch.first);
    if (result == nullptr) continue;
    const Record& record = result->record();
    table.rows.push_back({{brief_name(found, stretch.first)},
                          {with_commas(stretch.versions)},
                          {join(texts_of(record.all_binaries(), short_hash), " ")},
                          {result->label(), std::nullopt, is_finding(record.verdict)},
                          {record.verdict == Verdict::ok ? "" : record.reason}});
  }
  return table;
}

const char* verb_for(Verdict before, Verdict after) {
  if (after == Verdict::ok) return "Fixed";
  return before == Verdict::ok ? "Broken" : "Changed";
}

Document describe_side(const Bisection& found, const char* side, const Version& version) {
  const Result result = result_at(found, version);
  return {Heading{fmt::format("{}, at {}", side, brief_name(found, version))},
          Code{result.telling().command + "\n" + record_text(result.record())}};
}

Document describe_change(const Bisection& found, const Change& change) {
  const Result before = result_at(found, change.before);
  const Result after = result_at(found, change.after);
  std::string names;
  for (const std::string& name : suspects(change)) names += long_name(found, name) + "\n";
  Document document{
      Heading{fmt::format("{} ({} -> {}) by{}", verb_for(before.verdict(), after.verdict()),
                          before.label(), after.label(),
                          change.hidden.empty() ? "" : " one of these; SKIP or ERROR hides which")},
      Code{names}};
  append(document, describe_side(found, "Before", change.before));
  append(document, describe_side(found, "After", change.after));
  return document;
}

std::string outcome_text(const Result& result) {
  if (!is_finding(result.verdict())) return result.label();
  return fmt::format("{} ({})", result.label(), result.record().reason);
}

Bullets remarks_on(const Bisection& found) {
  std::vector<std::string> items;
  items.reserve(found.merges.size());
  for (const std::string& merge : found.merges)
    items.push_back("It came in with the merge " + long_name(found, merge));
  int64_t versions = 0;
  bool flaky = false;
  bool simulated = false;
  for (const Stretch& stretch : found.stretches) {
    versions += stretch.versions;
    const Result* result = found.search.result_of(stretch.first);
    flaky = flaky || (result != nullptr && result->is_flaky());
    simulated = simulated || (result != nullptr && result->record().device.is_simulated());
  }
  const Result newest = result_at(found, found.stretches.back().last);
  if (!found.tested_all && !found.changes.empty() &&
      !are_alike(newest, result_at(found, found.changes[0].after))) {
    items.push_back(
        fmt::format("The new end gives {}; --all shows every change.", outcome_text(newest)));
  }
  if (flaky)
    items.emplace_back("The fault is flaky, so an OK may be luck; more --trials make that rarer.");
  items.push_back(fmt::format("{}, {} distinct, {}{}.",
                              count_of(versions, found.git ? "commit" : "file"),
                              distinct_binaries(found), count_of(found.search.runs(), "run"),
                              simulated ? ", simulated on the CPU" : ""));
  return {items};
}

}  // namespace

Document document_of(const Bisection& found) {
  Document document;
  if (found.tested_all || found.changes.empty()) document.emplace_back(verdict_table(found));
  for (const Change& change : found.changes) append(document, describe_change(found, change));
  document.emplace_back(remarks_on(found));
  if (found.changes.empty()) {
    const bool saw_all =
        found.tested_all || found.search.binaries_tested() == distinct_binaries(found);
    document.emplace_back(Paragraph{
        saw_all ? "No change of verdict was found."
                : "No change of verdict between the ends; --all also tests what lies between them.",
        true});
  }
  return document;
}

Json json_of(const Bisection& found) {
  Json tested = Json::array();
  for (const Stretch& stretch : found.stretches) {
    if (const Result* result = found.search.result_of(stretch.first)) {
      tested.push_back(
          {{"from", stretch.first.name},
           {"to", stretch.last.name},
           {"sha256", result->record().kernel.sha256},
           {"binaries", texts_of(result->record().all_binaries(), &KernelIdentity::sha256)},
           {"label", result->label()}});
    }
  }
  const bool has_change = !found.changes.empty();
  const Change first = has_change
                           ? found.changes[0]
                           : Change{found.stretches.front().first, found.stretches.back().last};
  return {
      {"first", found.is_settled() ? Json(first.after.name) : Json()},
      {"range", has_change ? Json(suspects(first)) : Json::array()},
      {"before", result_at(found, first.before).json()},
      {"after", result_at(found, first.after).json()},
      {"runs", found.search.runs()},
      {"changes", texts_of(found.changes, [](const Change& change) { return change.after.name; })},
      {"tested", tested}};
}

}  // namespace pa::sweep
