// The one table of the tensors that attention has: their names, and their types and shapes in a
// given call. docs/descriptions.md says what each holds.
#pragma once

#include <string>
#include <vector>

#include "repro/attention/problem.hpp"
#include "repro/tensors/tensor.hpp"

namespace pa {

struct AttentionTensor {
  enum class Kind { query, output, cache, scales, indices, per_head };

  std::string name;
  Kind kind;
  /// Nothing when the problem has no such tensor.
  std::optional<TensorSpec> (*spec)(const Problem&, const Batch&);
  /// A kernel could derive the other tensors, but without this one it can only be wrong.
  bool is_essential = false;
  /// A description from before this tensor may have scratch of the same name, which then wins.
  bool yields_name = false;
};

const std::vector<AttentionTensor>& attention_tensors();

/// In the order of the table.
const std::vector<std::string>& tensor_names();
std::vector<std::string> tensor_names(AttentionTensor::Kind kind);

/// Of every tensor that a call with this batch has. Nothing is allocated.
TensorSpecs tensor_specs(const Problem& problem, const Batch& batch);

/// `O`, and `log_sum_exp` if the problem asks for it.
std::vector<std::string> outputs_of(const Problem& problem);
bool is_output(const std::string& name);
/// MLA's V and its scales are only other names for K's memory.
bool is_view(const Problem& problem, const std::string& name);

/// In the interleaved layout, K and V are views of one buffer with this name.
inline const std::string joint_cache_name = "KV";

/// True for the name of a buffer that holds K, V or both.
bool is_cache(const std::string& buffer_name);

}  // namespace pa
