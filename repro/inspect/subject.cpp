#include "repro/inspect/subject.hpp"

#include "repro/family/fit.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

void keep_only_symbol(Binary& binary, const std::string& symbol) {
  const auto found = kernels_named(binary, symbol);
  if (found.empty()) only_kernel(binary, found, symbol);
  std::vector<KernelInfo> kept;
  kept.reserve(found.size());
  for (const KernelInfo* each : found) kept.push_back(*each);
  binary.kernels = std::move(kept);
}

}  // namespace

KernelFile file_to_inspect(Case c) {
  const auto source = open_source(c);
  const std::string arch = likely_arch(c, *source);
  if (c.fit) {
    Resolver resolver(c, *source, nominal_chip(arch));
    c = fit_case(c, resolver);
  }
  KernelFile file = source->file_for(c, c.all_calls(), arch);
  if (!c.arch.empty()) {
    std::erase_if(file.binaries,
                  [&](const Binary& binary) { return !any_runs_on(binary.targets, c.arch); });
    if (file.binaries.empty()) throw ToolError("{} has no code for {}", file.identity.name, c.arch);
  }
  if (!c.symbol.empty()) {
    for (Binary& binary : file.binaries) keep_only_symbol(binary, c.symbol);
  }
  return file;
}

}  // namespace pa
