#include "repro/family/catalog.hpp"

#include <algorithm>

#include "repro/binary/signature.hpp"
#include "support/demangle.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// Such a name may mean another function in each source file.
bool has_internal_linkage(const KernelInfo& kernel) {
  const std::string base = base_name(kernel.name);
  const std::string own = base.substr(base.rfind(':') + 1);
  return kernel.symbol.find("_GLOBAL__N") != std::string::npos ||
         kernel.symbol.find(fmt::format("L{}{}", own.size(), own)) != std::string::npos;
}

/// Several source files of one library may each have the same instance of a template.
bool is_copy(const KernelRef& one, const KernelRef& other) {
  if (one.info->symbol != other.info->symbol) return false;
  const bool is_instance =
      one.info->name.find('<') != std::string::npos && !has_internal_linkage(*one.info);
  return (is_instance && one.binary->member == other.binary->member) ||
         one.binary->image() == other.binary->image();
}

std::string first_of(std::vector<std::string> names) {
  constexpr size_t most = 5;
  const bool has_more = names.size() > most;
  names.resize(std::min(names.size(), most));
  return join(names, ", ") + (has_more ? " and more (see --inspect)" : "");
}

}  // namespace

bool Catalog::lists_kernels() const {
  return std::ranges::any_of(binaries_, [](const Binary* it) { return !it->symbols().empty(); });
}

KernelRefs Catalog::with_symbol(const std::function<bool(const std::string&)>& is_wanted) const {
  KernelRefs found;
  for (const Binary* binary : binaries_) {
    if (std::ranges::none_of(binary->symbols(), is_wanted)) continue;
    for (const KernelInfo& kernel : binary->kernels()) {
      if (is_wanted(kernel.symbol)) found.push_back({binary, &kernel});
    }
  }
  return found;
}

KernelRefs Catalog::containing(const std::string& part) const {
  const std::string wanted = compact(part);
  return with_symbol([&](const std::string& symbol) {
    if (symbol.find(part) != std::string::npos) return true;
    const auto [entry, is_new] = compact_names_.try_emplace(symbol);
    if (is_new) entry->second = compact(demangled(symbol));
    return entry->second.find(wanted) != std::string::npos;
  });
}

KernelRefs Catalog::named(const std::string& typed) const {
  const SymbolAndPlace asked = split_symbol(typed);
  std::vector<const Binary*> there = binaries_;
  std::erase_if(there, [&](const Binary* binary) { return !lies_in(*binary, asked); });
  const auto is_elsewhere = [&](const Binary* binary) { return binary->member != asked.place; };
  if (!std::ranges::all_of(there, is_elsewhere) && !asked.place.empty())
    std::erase_if(there, is_elsewhere);

  const KernelRefs found = Catalog(there).containing(asked.name);
  KernelRefs exact = found;
  std::erase_if(exact, [&](const KernelRef& each) {
    return each.info->symbol != asked.name && base_name(each.info->name) != asked.name;
  });
  return exact.empty() ? found : exact;
}

void Catalog::refuse_missing(const std::string& wanted) const {
  if (!lists_kernels()) throw ToolError("the binary lists no kernel; name one with --symbol");
  throw ToolError("the binary has no kernel {}; it has {}",
                  wanted.empty() ? "that the description matches" : wanted, some_names(named("")));
}

bool lies_in(const Binary& binary, const SymbolAndPlace& asked) {
  return asked.allows_file(binary.member) &&
         (asked.bundle.empty() || asked.bundle == fmt::format("#{}", std::max(binary.bundle, 1)));
}

KernelRef only_kernel(const KernelRefs& found) {
  const KernelRef& first = found.at(0);
  if (std::ranges::all_of(found, [&](const KernelRef& each) { return is_copy(first, each); }))
    return first;
  const auto is_namesake = [&](const KernelRef& it) {
    return it.info->symbol == first.info->symbol;
  };
  if (!std::ranges::all_of(found, is_namesake))
    throw ToolError("choose a kernel with --symbol: {}", some_names(found));
  const auto spell = [&](const KernelRef& it) {
    return base_name(it.info->name) + "@" + it.binary->place();
  };
  throw ToolError("several binaries have that kernel; choose one with --symbol: {}",
                  first_of(texts_of(found, spell)));
}

std::string symbol_and_place(const KernelRef& kernel) {
  const std::string name = base_name(kernel.info->name);
  return kernel.binary->member.empty() ? name : name + "@" + kernel.binary->member;
}

std::string some_names(const KernelRefs& kernels) {
  const auto bases =
      distinct(texts_of(kernels, [](const KernelRef& it) { return base_name(it.info->name); }));
  if (bases.size() > 1) return first_of(bases);
  return first_of(
      distinct(texts_of(kernels, [](const KernelRef& it) { return short_name(it.info->symbol); })));
}

}  // namespace pa
