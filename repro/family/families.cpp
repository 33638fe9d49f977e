#include "repro/family/families.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "kernels/embedded.hpp"
#include "support/demangle.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

std::string name_and_versions(const Description* family) {
  return fmt::format("{} ({})", family->name, family->versions);
}

std::string why_signature_is_unknown(const KernelInfo& kernel,
                                     const std::vector<const Description*>& namesakes) {
  if (!kernel.is_mangled() && !kernel.names_arguments())
    return "its arguments have no names; give the folder in which Triton 3.5 or later left it";
  std::string doubt =
      "its signature is not that of " + prose_list(texts_of(namesakes, name_and_versions), "or");
  for (const LaunchDescription& launch : namesakes.front()->launches) {
    const auto unknown = launch.unknown_arguments(kernel);
    if (launch.may_run(kernel) && !unknown.empty())
      return doubt + ": it also takes " + prose_list(unknown);
  }
  return doubt;
}

}  // namespace

const std::vector<Description>& built_in_families() {
  static const auto families = [] {
    std::vector<Description> all;
    for (const EmbeddedFile& file : embedded_files()) {
      if (!file.is_description()) continue;
      all.push_back(parse_description(file.content, std::string(file.name)));
      all.back().is_built_in = true;
    }
    return all;
  }();
  return families;
}

Recognition recognise(const KernelInfo& kernel) {
  std::vector<const Description*> matching;
  std::vector<const Description*> namesakes;  // Forks of one kernel keep its name.
  for (const Description& family : built_in_families()) {
    if (!family.matches(kernel)) continue;
    if (family.versions.empty() || family.knows_signature(kernel)) {
      matching.push_back(&family);
    } else {
      namesakes.push_back(&family);
    }
  }
  if (matching.empty() && namesakes.empty()) return {};
  if (matching.empty()) return {.doubt = why_signature_is_unknown(kernel, namesakes)};
  if (matching.size() > 1) {
    return {.doubt = "it could be " + prose_list(texts_of(matching, &Description::name), "or")};
  }
  const Description& family = *matching.front();
  const auto unknown = family.launches.front().unknown_arguments(kernel);
  if (unknown.empty() || !family.versions.empty()) return {&family};
  return {.doubt = "it shares argument names with " + family.name + ", but also takes " +
                   prose_list(unknown)};
}

bool follows_a_family(const std::string& symbol) {
  const KernelInfo named{.symbol = symbol, .name = demangled(symbol)};
  return std::ranges::any_of(
      built_in_families(), [&](const Description& family) { return family.launches_later(named); });
}

const Description* family_before(const KernelRefs& kernels, const Catalog& catalog) {
  if (!follows_a_family(kernels.at(0).info->symbol)) return nullptr;
  for (const KernelRef& first : kernels_to_recognise(catalog, "")) {
    const Description* family = recognise(*first.info).family;
    const auto follows = [&](const KernelRef& each) { return family->launches_later(*each.info); };
    if (family != nullptr && std::ranges::all_of(kernels, follows)) return family;
  }
  return nullptr;
}

bool may_have_family(const Binary& binary, const std::string& symbol) {
  // The families that only their arguments tell are written in assembly, and come in small files.
  constexpr size_t few_kernels = 4;
  if (!binary.is_triton && binary.bundle == 0 && binary.symbols().size() <= few_kernels)
    return true;
  return std::ranges::any_of(built_in_families(), [&](const Description& family) {
    return !family.match_symbol.empty() && regex_matches(family.match_symbol, symbol);
  });
}

KernelRefs kernels_to_recognise(const Catalog& catalog, const std::string& typed) {
  if (!typed.empty()) return catalog.named(typed);
  KernelRefs found;
  for (const Binary* binary : catalog.binaries()) {
    const auto is_wanted = [&](const std::string& symbol) {
      return may_have_family(*binary, symbol);
    };
    std::ranges::copy(Catalog({binary}).with_symbol(is_wanted), std::back_inserter(found));
  }
  return found;
}

}  // namespace pa
