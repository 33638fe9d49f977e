// Code moves, registers are renamed and a value gets another user, so two hazards are the same when
// their kinds and their producers' opcodes are. A binary has a new one when it has more of a sort
// than it had. To tell which of them that is, hazards are paired off by closer likenesses first.
#include "sweep/audit/code_hazards.hpp"

#include <algorithm>
#include <map>

#include "repro/inspect/hazards.hpp"
#include "repro/source/source.hpp"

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

/// Of a container's thousands of kernels, only those that the audit ran.
KernelRefs kernels_to_search(const KernelFile& file, const Catalog& catalog, const Case& c,
                             const BinaryResult& result) {
  if (!file.is_container) return catalog.named(c.symbol);
  const auto has_run = [&](const std::string& symbol) {
    return std::ranges::count(result.coverage, symbol, &KernelCoverage::symbol) > 0;
  };
  KernelRefs kernels = catalog.with_symbol(has_run);
  // Triton's builds share a name, and so do the kernels of AITER's libraries.
  const SymbolAndPlace asked = split_symbol(c.symbol);
  std::erase_if(kernels, [&](const KernelRef& it) { return !lies_in(*it.binary, asked); });
  return kernels;
}

/// None for a chip that sim does not know.
sim::Hazards hazards_of(const BinaryVersion& version, const BinaryResult& result) {
  const Case& c = version.source;
  const auto source = open_source(c);
  const KernelFile& file = source->file_for(c, c.all_calls(), result.arch);
  // A file that is marked for the wrong chip has a finding for that, and its code all the same.
  const Catalog catalog(file.binaries.size() == 1 ? std::vector{file.binaries.data()}
                                                  : file.binaries_for(nominal_chip(result.arch)));
  const KernelRefs kernels = kernels_to_search(file, catalog, c, result);
  sim::Hazards all;
  for (const Binary* binary : catalog.binaries()) {
    if (std::ranges::count(kernels, binary, &KernelRef::binary) == 0) continue;
    const std::optional<SimModule> code = decoded_kernels(*binary, kernels);
    if (!code) continue;
    sim::Hazards own = sim::find_hazards(code->program());
    std::ranges::move(own.found, std::back_inserter(all.found));
    all.passed_over += own.passed_over;
  }
  return all;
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
  const sim::Hazards now = hazards_of(subject.now, result);
  if (now.passed_over > 0)
    result.notes.emplace_back("hazards were not sought in the instructions that sim lacks");
  if (!is_compared) {
    for (const sim::Hazard& each : now.found) result.hazards.push_back(listed(each, std::nullopt));
    return;
  }
  const sim::Hazards before =
      subject.earlier_code ? hazards_of(*subject.earlier_code, result) : sim::Hazards{};
  std::ranges::move(compare_hazards(now.found, before.found), std::back_inserter(result.hazards));
}

}  // namespace pa::sweep::audit
