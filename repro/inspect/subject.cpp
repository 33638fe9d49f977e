#include "repro/inspect/subject.hpp"

#include "repro/family/fit.hpp"
#include "support/errors.hpp"

namespace pa {

InspectedFile::InspectedFile(Case c) : symbol_(c.symbol) {
  const auto source = open_source(c);
  const std::string arch = likely_arch(c, *source);
  if (c.fit) {
    Resolver resolver(c, *source, nominal_chip(arch));
    c = fit_case(c, resolver);
  }
  file_ = source->file_for(c, c.all_calls(), arch);
  for (const Binary& binary : file_.binaries) {
    if (c.arch.empty() || any_runs_on(binary.targets, c.arch)) binaries_.push_back(&binary);
  }
  if (binaries_.empty()) throw ToolError("{} has no code for {}", file_.identity.name, c.arch);
  if (symbol_.empty()) return;
  const Catalog catalog(binaries_);
  named_ = catalog.named(symbol_);
  if (named_.empty()) catalog.refuse_missing(symbol_);
  std::erase_if(binaries_, [&](const Binary* binary) { return kernels_in(*binary).empty(); });
}

KernelRefs InspectedFile::kernels_in(const Binary& binary) const {
  if (symbol_.empty()) return Catalog({&binary}).named("");
  KernelRefs own = named_;
  std::erase_if(own, [&](const KernelRef& each) { return each.binary != &binary; });
  return own;
}

}  // namespace pa
