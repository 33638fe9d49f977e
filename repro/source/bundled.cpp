#include "repro/source/bundled.hpp"

#include <algorithm>

#include "kernels/embedded.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// The name that `--kernel` takes for an embedded file; empty for a description.
std::string kernel_name(const EmbeddedFile& file) {
  if (file.name.ends_with(".toml")) return "";
  const std::string stem(file.name.substr(0, file.name.find('.')));
  return (stem == "paged-attention" ? "builtin:" : "specimen:") + stem;
}

}  // namespace

std::vector<std::string> bundled_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_files()) {
    std::string name = kernel_name(file);
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names;
}

std::vector<Binary> bundled_binaries(const std::string& name) {
  std::vector<Binary> binaries;
  for (const EmbeddedFile& file : embedded_files()) {
    if (kernel_name(file) == plain_name(name))
      binaries.push_back(read_binaries(file.content).at(0));
  }
  if (binaries.empty()) {
    const auto names = bundled_names();
    const std::string hint = suggestion(name, names);
    throw UsageError("--kernel: there is no {}{}", name,
                     hint.empty() ? "; there are " + join(names, ", ") : hint);
  }
  return binaries;
}

bool is_endless(const std::string& name) { return plain_name(name) == "specimen:endless-loop"; }

}  // namespace pa
