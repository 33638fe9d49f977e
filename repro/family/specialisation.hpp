// Triton compiles a kernel anew for the types of its arguments, for which of them are None, 1 or
// multiples of 16, and on AMD for which tensors are under 2 GiB. Such a build is sound only for
// calls that are the same in those respects.
#pragma once

#include <map>

#include "repro/attention/problem.hpp"
#include "repro/case/refusal.hpp"
#include "repro/family/description.hpp"
#include "repro/tensors/tensor.hpp"

namespace pa {

struct CallFacts {
  const Problem& problem;
  const TensorSpecs& tensors;
  const Scope& scope;
};

/// Why the build is not one for this call. Nothing when it is, or is not Triton's.
std::optional<Refusal> find_misfit(const Description& description, const LaunchDescription& launch,
                                   const KernelInfo& kernel, const CallFacts& call);

/// How much it assumes. Of the builds that fit a call, Triton would have made the one with the
/// most.
int64_t assumptions_of(const KernelInfo& kernel);

/// What `table_width` must be a multiple of, for the build to take it.
int64_t table_multiple_of(const LaunchDescription& launch, const KernelInfo& kernel);

/// `scope`, and before it the constants by their names. Keeps references to both.
Scope with_constants_in(const Scope& scope, const std::map<std::string, int64_t>& constants);

}  // namespace pa
