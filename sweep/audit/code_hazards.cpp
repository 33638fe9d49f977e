// Code moves, registers are renamed and a value gets another user, so two hazards are the same when
// their kinds and their producers' opcodes are. A binary has a new one when it has more of a sort
// than it had. To tell which of them that is, hazards are paired off by closer likenesses first.
#include "sweep/audit/code_hazards.hpp"

#include <algorithm>
#include <map>

#include "repro/inspect/hazards.hpp"
#include "repro/source/source.hpp"
#include "support/text.hpp"

namespace pa::sweep::audit {
namespace {

/// What else two hazards must share.
struct Likeness {
  bool user = false;
  bool operands = false;
  bool distance = false;
  bool address = false;
};

constexpr Likeness likenesses[] = {
    {true, true, true, true}, {true, true, true}, {true, true}, {true}, {}};

auto key_of(const sim::Hazard& hazard, Likeness by) {
  return std::tuple(hazard.kind, hazard.producer.opcode, by.user ? hazard.user.opcode : "",
                    by.operands ? hazard.producer.bits : 0, by.operands ? hazard.user.bits : 0,
                    by.distance ? hazard.distance : 0, by.address ? hazard.user.pc : 0);
}

Hazard listed(const sim::Hazard& hazard, std::optional<Status> status) {
  return {hazard.kind, fmt::format("{:#x}", hazard.user.pc), hazard.text, status};
}

/// None for a chip that sim does not know.
sim::Hazards hazards_of(const Version& version, const std::string& arch) {
  const Case& c = version.source;
  const auto source = open_source(c);
  const KernelFile& file = source->file_for(c, c.all_calls(), arch);
  // A file that is marked for the wrong chip has a finding for that, and its code all the same.
  const Binary& binary = file.binaries.size() == 1 ? file.binaries[0] : file.binary_for(arch);
  return hazards_in(binary, c.symbol).value_or(sim::Hazards{});
}

}  // namespace

std::vector<Hazard> compare_hazards(const std::vector<sim::Hazard>& now,
                                    const std::vector<sim::Hazard>& before) {
  std::vector<bool> was_there(now.size());
  std::vector<bool> is_there(before.size());
  for (const Likeness likeness : likenesses) {
    std::multimap<decltype(key_of({}, likeness)), size_t> unpaired;
    for (size_t i = 0; i < before.size(); ++i) {
      if (!is_there[i]) unpaired.emplace(key_of(before[i], likeness), i);
    }
    for (size_t i = 0; i < now.size(); ++i) {
      const auto [first, end] = unpaired.equal_range(key_of(now[i], likeness));
      if (was_there[i] || first == end) continue;
      was_there[i] = true;
      is_there[first->second] = true;
      unpaired.erase(first);
    }
  }
  std::vector<Hazard> all;
  all.reserve(now.size());
  for (size_t i = 0; i < now.size(); ++i)
    all.push_back(listed(now[i], was_there[i] ? Status::same : Status::added));
  for (size_t i = 0; i < before.size(); ++i) {
    if (!is_there[i]) all.push_back(listed(before[i], Status::fixed));
  }
  return all;
}

void add_code_hazards(const Subject& subject, bool is_compared, BinaryResult& result) {
  const sim::Hazards now = hazards_of(subject.now, result.arch);
  if (now.passed_over > 0)
    result.notes.emplace_back("hazards were not sought in the instructions that sim lacks");
  if (!is_compared) {
    for (const sim::Hazard& each : now.found) result.hazards.push_back(listed(each, std::nullopt));
    return;
  }
  const sim::Hazards before =
      subject.earlier_code ? hazards_of(*subject.earlier_code, result.arch) : sim::Hazards{};
  std::ranges::move(compare_hazards(now.found, before.found), std::back_inserter(result.hazards));
}

}  // namespace pa::sweep::audit
