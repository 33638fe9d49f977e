#include "repro/inspect/overview.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "repro/binary/signature.hpp"
#include "repro/family/families.hpp"
#include "support/demangle.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr size_t most_kernels_in_full = 16;
constexpr size_t most_lines_in_section = 12;

constexpr const char* merges = "launched after a family's kernel";
constexpr const char* others = "other kernels";

/// The instances of one template in one file, or the builds of one Triton kernel.
struct KernelGroup {
  const Binary* binary = nullptr;  ///< That of the first.
  std::string symbol;
  std::map<std::string, std::set<std::string>> instances;  ///< By target.
};

std::vector<std::string> symbols_in(const InspectedFile& subject, const Binary& binary) {
  if (!subject.is_narrowed()) return binary.symbols();
  return texts_of(subject.kernels_in(binary), [](const KernelRef& it) { return it.info->symbol; });
}

/// By the name that `--symbol` takes for each.
std::map<std::string, KernelGroup> groups_in(const InspectedFile& subject) {
  std::map<std::string, KernelGroup> groups;
  for (const Binary* binary : subject.binaries()) {
    const bool has_place = !binary->is_triton && !binary->member.empty();
    for (const std::string& symbol : symbols_in(subject, *binary)) {
      const std::string name =
          base_name(demangled(symbol)) + (has_place ? "@" + binary->member : "");
      KernelGroup& group = groups.try_emplace(name, KernelGroup{binary, symbol}).first->second;
      group.instances[to_text(binary->targets)].insert(binary->member + symbol);
    }
  }
  return groups;
}

/// Only a kernel that may have a family is read in full.
Recognition recognition_of(const KernelGroup& group) {
  if (!may_have_family(*group.binary, group.symbol)) return {};
  const auto kernel = std::ranges::find(group.binary->kernels(), group.symbol, &KernelInfo::symbol);
  return kernel == group.binary->kernels().end() ? Recognition() : recognise(*kernel);
}

std::string heading_of(const KernelGroup& group) {
  const auto [family, doubt] = recognition_of(group);
  if (family != nullptr) return family->name;
  if (!doubt.empty()) return "needs --abi: " + doubt;
  return follows_a_family(group.symbol) ? merges : others;
}

std::string section_text(const std::string& heading, std::vector<std::string> lines) {
  const size_t more = lines.size() - std::min(lines.size(), most_lines_in_section);
  lines.resize(lines.size() - more);
  if (more > 0) lines.push_back(fmt::format("{:10}and {} more, which --json lists\n", "", more));
  return "\n" + heading + "\n" + join(lines, "");
}

std::string targets_text(const InspectedFile& subject) {
  std::vector<Target> targets;
  for (const Binary* binary : subject.binaries())
    std::ranges::copy(binary->targets, std::back_inserter(targets));
  return count_of(std::ssize(subject.binaries()), "module") + " for " + to_text(targets);
}

}  // namespace

bool needs_overview(const InspectedFile& subject) {
  if (subject.file().is_container && !subject.is_narrowed()) return true;
  size_t kernels = 0;
  for (const Binary* binary : subject.binaries()) kernels += symbols_in(subject, *binary).size();
  return kernels > most_kernels_in_full;
}

std::string overview_text(const InspectedFile& subject) {
  const std::map<std::string, KernelGroup> groups = groups_in(subject);
  std::map<std::string, std::vector<std::string>> sections;
  for (const auto& [name, group] : groups) {
    size_t count = 0;
    for (const auto& [target, instances] : group.instances)
      count = std::max(count, instances.size());
    sections[heading_of(group)].push_back(fmt::format("  {:>6}  {}\n", count, name));
  }
  std::string text = fmt::format("{}\n  {}\n", subject.file().identity.name, targets_text(subject));
  const auto is_last = [](const std::string& heading) {
    return heading == merges || heading == others;
  };
  for (const auto& [heading, lines] : sections) {
    if (!is_last(heading)) text += section_text(heading, lines);
  }
  for (const char* heading : {merges, others}) {
    if (sections.contains(heading)) text += section_text(heading, sections.at(heading));
  }
  if (groups.size() == 1 && !groups.begin()->second.binary->is_triton)
    text += fmt::format("\nThe first is {}\n", demangled(groups.begin()->second.symbol));
  return text +
         "\nThe numbers count instances. --symbol with a name, or a longer part of one, shows "
         "more.\n";
}

}  // namespace pa
