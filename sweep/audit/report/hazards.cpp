#include "sweep/audit/report/hazards.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "support/text.hpp"
#include "sweep/audit/report/names.hpp"

namespace pa::sweep::audit {
namespace {

constexpr size_t most_hazards = 5;

int64_t count_with(const BinaryResult& binary, Status status) {
  return std::ranges::count(binary.hazards, status, &Hazard::status);
}

std::string with_command(const std::string& text, const Hazard& hazard) {
  return hazard.command.empty() ? text : text + ": " + hazard.command;
}

/// The first few, and a count of the rest.
std::vector<std::string> texts_with(const BinaryResult& binary, Status status) {
  std::vector<std::string> texts;
  for (const Hazard& hazard : binary.hazards) {
    if (hazard.status == status && texts.size() < most_hazards)
      texts.push_back(with_command(hazard_text(hazard), hazard));
  }
  if (const int64_t rest = count_with(binary, status) - std::ssize(texts); rest > 0)
    texts.push_back(
        fmt::format("{}: {} more, which --json lists", name_of(status), with_commas(rest)));
  return texts;
}

Document changes_of(const Assessment& assessment, Status status, const char* heading) {
  Document document;
  for (const BinaryResult* binary : assessment.listed()) {
    if (count_with(*binary, status) == 0) continue;
    if (document.empty()) document.emplace_back(Heading{heading, 2});
    append(document, {Heading{name_of_binary(*binary), 3}, Bullets{texts_with(*binary, status)}});
  }
  return document;
}

Bullets kinds_of(const Assessment& assessment) {
  struct Tally {
    int64_t count = 0;
    std::vector<const BinaryResult*> binaries;
    const Hazard* first = nullptr;
  };
  std::map<std::pair<std::string, std::string>, Tally> tallies;
  for (const BinaryResult* binary : assessment.listed()) {
    for (const Hazard& hazard : binary->hazards) {
      if (hazard.has_changed()) continue;
      Tally& tally = tallies[{hazard.schedule, hazard.kind}];
      if (tally.count++ == 0) tally.first = &hazard;
      if (tally.binaries.empty() || tally.binaries.back() != binary)
        tally.binaries.push_back(binary);
    }
  }
  Bullets bullets;
  for (const auto& [key, tally] : tallies) {
    const Hazard& first = *tally.first;
    const std::string binaries = binaries_text(std::ssize(tally.binaries));
    const std::string name = name_of_binary(*tally.binaries[0]);
    bullets.items.push_back(
        first.schedule.empty()
            ? fmt::format("{} {} in {}, as at {} in {}: {}", with_commas(tally.count), first.kind,
                          binaries, first.pc, name, first.text)
            : with_command(fmt::format("in {}, such as {}: {}", binaries, name, first.text),
                           first));
  }
  return bullets;
}

}  // namespace

Document hazards_of(const Assessment& assessment) {
  Document document;
  const bool is_compared = assessment.audit.outline.is_compared;
  if (const Bullets kinds = kinds_of(assessment); !kinds.items.empty()) {
    document = {
        Heading{is_compared ? "Unchanged hazards" : "Hazards, which hardware may survive", 2},
        kinds};
  }
  append(document, changes_of(assessment, Status::fixed, "Fixed hazards"));
  append(document, changes_of(assessment, Status::added, "New hazards"));
  return document;
}

std::string hazard_count_text(const BinaryResult& binary) {
  if (binary.hazards.empty()) return "";
  std::string text = with_commas(std::ssize(binary.hazards) - count_with(binary, Status::fixed));
  for (const Status status : {Status::added, Status::fixed}) {
    if (const int64_t count = count_with(binary, status); count > 0)
      text += fmt::format("; {} {}", with_commas(count), name_of(status));
  }
  return text;
}

std::vector<std::string> hazard_change_texts(const Assessment& assessment) {
  std::vector<std::string> texts;
  for (const Status status : {Status::added, Status::fixed}) {
    int64_t hazards = 0;
    int64_t binaries = 0;
    for (const BinaryResult* binary : assessment.listed()) {
      const int64_t own = count_with(*binary, status);
      hazards += own;
      if (own > 0) ++binaries;
    }
    if (hazards > 0)
      texts.push_back(fmt::format("{} in {}", count_of(hazards, name_of(status) + " hazard"),
                                  binaries_text(binaries)));
  }
  return texts;
}

std::string hazard_text(const Hazard& hazard) {
  const std::string status = hazard.status ? name_of(*hazard.status) + ": " : "";
  if (!hazard.schedule.empty()) return status + hazard.text;
  return fmt::format("{}{} at {}: {}", status, hazard.kind, hazard.pc, hazard.text);
}

std::vector<std::string> changed_hazard_texts(const BinaryResult& binary) {
  std::vector<std::string> texts = texts_with(binary, Status::added);
  std::ranges::copy(texts_with(binary, Status::fixed), std::back_inserter(texts));
  return texts;
}

}  // namespace pa::sweep::audit
