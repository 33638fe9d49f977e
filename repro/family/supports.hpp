// Which cases a kernel takes: a description's `[supports]`, and the variants that narrow it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "repro/case/spelling.hpp"
#include "repro/family/expression.hpp"

namespace pa {

/// What a case may ask for only where a description lists it.
enum class Feature {
  prefill,
  ragged_qlen,
  q_stride,
  non_causal_seqs,
  window,
  soft_cap,
  alibi,
  sinks,
  kv_splits,
  mla,
  v_head_size,
  softmax_scale,
  lse,
  cp_ranks,
  kv_stride,
  scale_stride,
};

std::span<const Spelling> spellings_like(Feature);

struct Requirement {
  std::string that;  ///< An expression, once `$1` to `$9` have been replaced.
  std::string reason;
  std::string when;  ///< Another. Where it does not hold, nothing is required.
  std::string origin;

  /// True when the rule does not apply, or holds.
  bool is_met(const Scope& scope) const;
};

/// A family has every list but `kv_scales`.
/// In a variant, a list that is given replaces the family's, and requirements and preferences add
/// up.
struct Supports {
  std::optional<std::vector<DType>> dtypes;
  std::optional<std::vector<DType>> kv_dtypes;
  std::optional<std::vector<KvLayout>> kv_layouts;
  std::optional<std::vector<KvScale>> kv_scales;
  std::optional<std::vector<Causal>> causal;
  std::optional<std::vector<Feature>> features;
  /// `paced` for a kernel that is right only while its waves keep pace with one another.
  std::optional<sim::Schedule> schedule;
  std::vector<Requirement> requirements;
  std::vector<Requirement> preferences;  ///< What `--fit` tries to make true as well.
  std::string origin;
};

/// What a kernel's limits can be told from.
struct Labels {
  std::string symbol;
  std::string file_name;
  std::string listing;  ///< As KernelFile has it.
};

/// Narrower limits for the kernels that match. Patterns are POSIX extended regular expressions.
struct Variant {
  std::optional<std::string> symbol;
  std::optional<std::string> file;
  std::optional<std::string> listed;
  Supports supports;
};

struct KernelLimits {
  Supports supports;
  /// False when some variants have requirements, and none of those matched.
  bool are_known = true;
  /// The same for the variants that list types.
  bool are_types_known = true;
  /// And for those that say whether the kernel masks.
  bool is_mask_known = true;
};

/// A family's limits, narrowed by each variant that matches the kernel. A name is only a hint, so
/// where there is a listing, and variants that can read one, the other patterns are not tried.
KernelLimits narrowed(const Supports& family, const std::vector<Variant>& variants,
                      const Labels& labels);

/// One phrase for each limit, such as "--dtype bf16 or fp16" and "gqa <= 8". A requirement that
/// holds in `known`, whatever the case, is left out.
std::vector<std::string> phrases_of(const Supports& supports, const Scope& known);

}  // namespace pa
