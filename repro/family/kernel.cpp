#include "repro/family/kernel.hpp"

#include <algorithm>
#include <set>

#include "repro/case/refusal.hpp"
#include "repro/family/families.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

bool is_template(const std::string& symbol) { return symbol.find('{') != std::string::npos; }

/// Replaces each `{expression}` with its value, and adds the expression to `used`.
std::string expand(std::string text, const std::string& origin, const Scope& scope,
                   std::vector<Expression>& used) {
  for (size_t open = text.find('{'); open != std::string::npos; open = text.find('{', open)) {
    const size_t close = text.find('}', open);
    if (close == std::string::npos) throw UsageError("{}: the symbol has a {{ with no }}", origin);
    used.emplace_back(text.substr(open + 1, close - open - 1), origin);
    const std::string value = to_text(used.back().value(scope));
    text.replace(open, close - open + 1, value);
    open += value.size();
  }
  return text;
}

std::string some_symbols(const std::vector<const KernelInfo*>& kernels) {
  constexpr size_t most = 5;
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(kernels.size(), most); ++i) names.push_back(kernels[i]->symbol);
  return join(names, ", ") + (kernels.size() > most ? " and more, which --inspect lists" : "");
}

const Description& family_in(const Binary& binary, const std::string& symbol) {
  const auto candidates = kernels_named(binary, symbol);
  if (candidates.empty()) only_kernel(binary, candidates, symbol);
  std::set<const Description*> families;
  std::string doubt;
  for (const KernelInfo* each : candidates) {
    const Recognition found = recognise(*each);
    if (found.family != nullptr) families.insert(found.family);
    if (!found.doubt.empty()) doubt = " (" + found.doubt + ")";
  }
  if (families.size() > 1) only_kernel(binary, candidates, symbol);
  if (families.size() == 1) return **families.begin();
  throw ToolError(
      "{} is of no known family{}; describe it with --abi FILE, which --draft can start",
      some_symbols(candidates), doubt);
}

}  // namespace

std::vector<const KernelInfo*> kernels_named(const Binary& binary, const std::string& name) {
  std::vector<const KernelInfo*> found;
  for (const KernelInfo& each : binary.kernels) {
    if (each.symbol == name) return {&each};
    if (each.symbol.find(name) != std::string::npos) found.push_back(&each);
  }
  return found;
}

const KernelInfo& only_kernel(const Binary& binary, const std::vector<const KernelInfo*>& found,
                              const std::string& wanted) {
  if (found.size() == 1) return *found.front();
  if (found.size() > 1) throw ToolError("choose a kernel with --symbol: {}", some_symbols(found));
  if (binary.kernels.empty()) throw ToolError("the binary lists no kernel; name one with --symbol");
  throw ToolError("the binary has no kernel {}; it has {}",
                  wanted.empty() ? "that the description matches" : wanted,
                  some_symbols(kernels_named(binary, "")));
}

Kernel::Kernel(const Binary& binary, const KernelFile& file, const Description* own,
               const std::string& symbol)
    : binary_(binary),
      description_(own != nullptr ? *own : family_in(binary, symbol)),
      launcher_(file.launcher),
      is_built_in_(own == nullptr),
      symbol_(choose_symbol(symbol)),
      limits_(narrowed(description_.supports, description_.variants,
                       {symbol_, file.identity.name, file.listing})) {}

std::string Kernel::choose_symbol(const std::string& typed) const {
  const std::string& wanted = typed.empty() ? description_.launches.front().symbol : typed;
  if (is_template(wanted) || (binary_.kernels.empty() && !wanted.empty())) return wanted;
  auto found = typed.empty() ? described_as(wanted) : kernels_named(binary_, wanted);
  if (wanted.empty()) {
    std::erase_if(found, [&](const KernelInfo* each) { return !description_.matches(*each); });
  }
  const KernelInfo& chosen = only_kernel(binary_, found, wanted);
  if (!description_.matches(chosen)) {
    throw UsageError("{} is not for {}: its [match] does not fit", description_.name,
                     chosen.symbol);
  }
  return chosen.symbol;
}

/// Part of a name will do only where it is mangled, and so marks where each word ends. Otherwise a
/// binary that lacks `decode_h16` would launch `decode_h160`, and be blamed for the result.
std::vector<const KernelInfo*> Kernel::described_as(const std::string& name) const {
  auto found = kernels_named(binary_, name);
  std::erase_if(found, [&](const KernelInfo* each) {
    return !name.empty() && each->symbol != name && !each->symbol.starts_with("_Z");
  });
  return found;
}

KernelInfo Kernel::for_launch(const LaunchDescription& launch, const Scope& scope) const {
  const bool is_first = &launch == &description_.launches.front();
  const std::string& pattern = is_first || launch.symbol.empty() ? symbol_ : launch.symbol;
  std::vector<Expression> parts;
  const std::string name = expand(pattern, launch.origin, scope, parts);
  if (binary_.kernels.empty()) return {.symbol = name, .lists_arguments = false};
  const auto found = described_as(name);
  if (found.empty() && !parts.empty()) {
    std::vector<std::string> names;
    for (const Expression& part : parts)
      std::ranges::copy(names_behind(part), std::back_inserter(names));
    throw Refusal("the binary has no kernel " + name, names);
  }
  return only_kernel(binary_, found, name);
}

std::vector<std::string> Kernel::what_it_takes() const {
  return phrases_of(supports(), [this](const std::string& name) { return fact(name); });
}

std::optional<Value> Kernel::fact(const std::string& name) const {
  if (name == "required_threads" || name == "argument_bytes") {
    const auto found = described_as(symbol_);
    if (found.size() != 1) return int64_t{0};
    return int64_t{name == "required_threads" ? found[0]->required_threads
                                              : found[0]->argument_bytes};
  }
  const size_t open = name.find('(');
  if (open == std::string::npos) return std::nullopt;
  const std::string word = name.substr(open + 1, name.size() - open - 2);
  if (name.starts_with("in_symbol(")) return truth_value(symbol_.find(word) != std::string::npos);
  if (name.starts_with("in_launcher("))
    return truth_value(launcher_.find(word) != std::string::npos);
  if (!name.starts_with("has_argument(")) return std::nullopt;
  const auto found = described_as(symbol_);
  return truth_value(found.size() == 1 &&
                     std::ranges::count(found[0]->arguments, word, &KernelArgument::name) > 0);
}

std::vector<std::string> Kernel::names_behind(const Expression& expression) const {
  std::vector<std::string> names = expression.names();
  for (size_t i = 0; i < names.size(); ++i) {
    const auto let = description_.lets.find(names[i]);
    if (let == description_.lets.end()) continue;
    for (const std::string& name : let->second.names()) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

}  // namespace pa
