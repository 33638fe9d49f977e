#include "repro/family/resolver.hpp"

#include "repro/family/call_plan.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"

namespace pa {

const Kernel& Resolver::kernel_in(const KernelFile& file) {
  if (!abi_.empty() && !own_description_) {
    const std::string text = read_text_file(abi_);
    own_description_ = parse_description(text, abi_);
    description_sha256_ = sha256(bytes_of(text));
  }
  choice_.own = own_description_ ? &*own_description_ : nullptr;
  return kernels_.try_emplace(&file, file, chip_, choice_).first->second;
}

const Kernel& Resolver::first_kernel(const Case& c) {
  return kernel_in(source_.file_for(c, source_.call_groups(c).front(), chip_.arch));
}

Problem Resolver::resolve_all(const Case& c) {
  std::optional<Problem> problem;
  for (const CallRange calls : source_.call_groups(c)) {
    const Kernel& kernel = kernel_in(source_.file_for(c, calls, chip_.arch));
    if (problem) {
      require_support(*problem, kernel, chip_, calls);
    } else {
      problem = resolve(c, kernel, chip_, calls);
    }
    for (const int64_t call : problem->distinct_calls(calls))
      plan_call(*problem, call, kernel, chip_);
  }
  return std::move(*problem);
}

}  // namespace pa
