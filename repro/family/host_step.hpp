// What a family's host does around its launches, such as making work lists and merging pieces.
// A description names its steps; host_step.cpp has the table of them.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "repro/attention/call.hpp"

namespace pa {

/// The values of a step's settings in one call, by name.
using StepSettings = std::map<std::string, int64_t>;

/// Any of the functions may be empty.
struct HostStep {
  /// A key of the step's table in a description, whose value is an expression.
  struct Setting {
    std::string name;
    int64_t least;
    int64_t most;
  };

  std::string name;
  std::vector<Setting> settings;
  std::vector<std::string> needs;  ///< Tensors that an earlier step must make.
  std::vector<std::string> makes;
  std::vector<std::string> fills;  ///< Outputs that it can write, so that no launch need take them.

  /// Of the tensors that it makes for this call. It allocates none.
  std::function<TensorSpecs(const Problem&, const Batch&, const StepSettings&)> specs;
  /// Adds those tensors to the call, whose inputs are filled by then.
  std::function<void(Call&, const StepSettings&)> before_launches;
  /// Comes once the outputs are back on the host, and before they are judged.
  std::function<void(const Call&, const StepSettings&)> after_launches;
};

const std::vector<HostStep>& host_steps();

/// Those of floats are outputs, marked as unwritten. The others are inputs, for the step to fill.
void add_step_tensors(Call& call, const TensorSpecs& specs);

/// For a tensor that is about to be filled. Throws ToolError when that would take too much memory.
void require_room_for(const Tensor& tensor);

}  // namespace pa
