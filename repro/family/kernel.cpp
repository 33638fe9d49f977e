#include "repro/family/kernel.hpp"

#include <algorithm>

#include "kernels/embedded.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

bool is_template(const std::string& symbol) { return symbol.find('{') != std::string::npos; }

/// Replaces each `{expression}` with its value.
std::string expand(std::string text, const std::string& origin, const Scope& scope) {
  for (size_t open = text.find('{'); open != std::string::npos; open = text.find('{', open)) {
    const size_t close = text.find('}', open);
    if (close == std::string::npos) throw UsageError("{}: the symbol has a {{ with no }}", origin);
    const std::string value =
        to_text(Expression(text.substr(open + 1, close - open - 1), origin).value(scope));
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

}  // namespace

const Description* family_of(const KernelInfo& kernel) {
  static const auto families = [] {
    std::vector<Description> all;
    for (const EmbeddedFile& file : embedded_files()) {
      if (file.name.ends_with(".toml"))
        all.push_back(parse_description(file.content, std::string(file.name)));
    }
    return all;
  }();
  const auto found =
      std::ranges::find_if(families, [&](const Description& each) { return each.matches(kernel); });
  return found == families.end() ? nullptr : &*found;
}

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

Kernel::Kernel(Binary binary, const Case& c) : binary_(std::move(binary)) {
  choose_description(c);
  symbol_ = c.symbol.empty() ? description_.launches.front().symbol : c.symbol;
  if (is_template(symbol_) || (binary_.kernels.empty() && !symbol_.empty())) return;
  auto found = c.symbol.empty() ? described_as(symbol_) : kernels_named(binary_, symbol_);
  if (symbol_.empty())
    std::erase_if(found, [&](const KernelInfo* each) { return !description_.matches(*each); });
  const KernelInfo& chosen = only_kernel(binary_, found, symbol_);
  if (!description_.matches(chosen)) {
    throw UsageError("{} is not for {}: its [match] does not fit", description_.name,
                     chosen.symbol);
  }
  symbol_ = chosen.symbol;
}

void Kernel::choose_description(const Case& c) {
  if (!c.abi.empty()) {
    description_ = parse_description(read_text_file(c.abi), c.abi);
    return;
  }
  const auto candidates = kernels_named(binary_, c.symbol);
  if (candidates.empty()) only_kernel(binary_, candidates, c.symbol);
  for (const KernelInfo* each : candidates) {
    if (const Description* family = family_of(*each)) {
      description_ = *family;
      return;
    }
  }
  throw ToolError("{} is of no known family; describe it with --abi FILE, which --draft can start",
                  some_symbols(candidates));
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
  const std::string name = expand(pattern, launch.origin, scope);
  if (binary_.kernels.empty()) return {.symbol = name, .lists_arguments = false};
  const auto found = described_as(name);
  if (found.empty() && is_template(pattern)) throw Unsupported("the binary has no kernel {}", name);
  return only_kernel(binary_, found, name);
}

bool Kernel::has_argument(std::string_view name) const {
  const auto found = described_as(symbol_);
  return found.size() == 1 &&
         std::ranges::count(found[0]->arguments, name, &KernelArgument::name) > 0;
}

}  // namespace pa
