#include "repro/source/bundled.hpp"

#include <algorithm>

#include "kernels/embedded.hpp"
#include "repro/binary/container.hpp"
#include "repro/source/single_file.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// The name that `--kernel` takes for an embedded file; empty when it takes none.
std::string kernel_name(const EmbeddedFile& file) {
  if (file.is_description() || file.is_service()) return "";
  const std::string stem(file.name.substr(0, file.name.find('.')));
  return (stem == "paged-attention" ? "builtin:" : "specimen:") + stem;
}

class BundledKernel : public SingleFileSource {
 public:
  explicit BundledKernel(std::string name) : name_(std::move(name)) {}

 private:
  KernelFile read() override {
    KernelFile kernel{.identity = {.name = name_},
                      .is_bundled = true,
                      .is_endless = plain_name(name_) == "specimen:endless-loop"};
    for (const EmbeddedFile& file : embedded_files()) {
      if (kernel_name(file) != plain_name(name_)) continue;
      kernel.binaries.push_back(read_binaries(SharedBytes(std::string(file.content))).at(0));
    }
    if (!kernel.binaries.empty()) return kernel;
    const auto names = bundled_names();
    const std::string hint = suggestion(name_, names);
    throw UsageError("--kernel: there is no {}{}", name_,
                     hint.empty() ? "; there are " + join(names, ", ") : hint);
  }

  std::string name_;
};

}  // namespace

bool is_bundled(std::string_view kernel) {
  return kernel.starts_with("builtin:") || kernel.starts_with("specimen:");
}

std::vector<std::string> bundled_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_files()) {
    std::string name = kernel_name(file);
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names;
}

std::unique_ptr<Source> open_bundled(const std::string& kernel) {
  return std::make_unique<BundledKernel>(kernel);
}

}  // namespace pa
