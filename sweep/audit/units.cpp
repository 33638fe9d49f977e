#include "sweep/audit/units.hpp"

#include <algorithm>

#include "repro/binary/signature.hpp"
#include "repro/family/families.hpp"

namespace pa::sweep::audit {
namespace {

constexpr const char* runs_later = "it runs only after another kernel";

KernelRefs described_kernels(const Catalog& catalog, const Description& own,
                             const std::string& typed) {
  KernelRefs found = catalog.named(typed);
  std::erase_if(found, [&](const KernelRef& each) {
    return !own.matches(*each.info) || own.launches_later(*each.info);
  });
  // Of a library's many kernels, only those that it names. One that lacks them all will say so.
  const auto is_other = [&](const KernelRef& each) { return !own.starts_with(*each.info); };
  if (typed.empty() && !std::ranges::all_of(found, is_other)) std::erase_if(found, is_other);
  return found;
}

}  // namespace

std::vector<Unit> units_in(const Catalog& catalog, const Description* own,
                           const std::string& typed) {
  if (own != nullptr && !catalog.lists_kernels()) return {{own}};
  std::vector<Unit> units;
  for (const KernelRef& kernel : own != nullptr ? described_kernels(catalog, *own, typed)
                                                : kernels_to_recognise(catalog, typed)) {
    const Description* family = own != nullptr ? own : recognise(*kernel.info).family;
    if (family == nullptr) continue;
    // A user's description may choose among kernels of several names, and --symbol would undo that.
    const auto is_its_own = [&](const Unit& unit) {
      const KernelRef& first = unit.kernels.front();
      return unit.family == family && first.binary->member == kernel.binary->member &&
             (own != nullptr || base_name(first.info->name) == base_name(kernel.info->name));
    };
    auto unit = std::ranges::find_if(units, is_its_own);
    if (unit == units.end()) unit = units.insert(unit, {family});
    unit->kernels.push_back(kernel);
  }
  return units;
}

bool is_later_triton_build(const Catalog& catalog, const Description* own,
                           const std::string& typed) {
  if (!catalog.binaries().front()->is_triton) return false;
  return std::ranges::any_of(catalog.named(typed), [&](const KernelRef& each) {
    return own != nullptr ? own->launches_later(*each.info) : follows_a_family(each.info->symbol);
  });
}

std::map<std::string, std::string> doubted_kernels(const Catalog& catalog,
                                                   const std::string& typed) {
  std::map<std::string, std::string> doubts;
  for (const KernelRef& kernel : kernels_to_recognise(catalog, typed)) {
    const std::string doubt = recognise(*kernel.info).doubt;
    // Assembly kernels share argument names by the thousand, and are listed together.
    const bool is_compiled = kernel.binary->is_triton || !kernel.info->names_arguments();
    if (!doubt.empty() && is_compiled)
      doubts.emplace(symbol_and_place(kernel), "of no known family: " + doubt);
  }
  return doubts;
}

std::string why_no_unit(const Catalog& catalog, const Description* own, const std::string& typed) {
  if (!typed.empty() && catalog.lists_kernels() && catalog.named(typed).empty())
    return "--symbol does not match it";
  const auto follows = [&](const KernelRef& it) { return own->launches_later(*it.info); };
  if (own != nullptr)
    return std::ranges::any_of(catalog.named(typed), follows) ? runs_later
                                                              : "--abi does not match it";
  if (const auto doubts = doubted_kernels(catalog, typed); !doubts.empty())
    return doubts.begin()->second;
  return catalog.with_symbol(follows_a_family).empty() ? "of no known family" : runs_later;
}

bool needs_other_files(const Unit& unit, const Catalog& catalog) {
  return std::ranges::any_of(unit.family->launches, [&](const LaunchDescription& launch) {
    return !unit.family->is_opening(launch) && catalog.containing(stem_of(launch.symbol)).empty();
  });
}

}  // namespace pa::sweep::audit
