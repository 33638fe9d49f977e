// What a family's host does around its launches, such as making work lists and merging pieces.
// A description names its steps; host_step.cpp has the table of them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "repro/attention/call.hpp"

namespace pa {

/// The values of a step's settings in one call, by name.
using StepSettings = std::map<std::string, int64_t>;

/// Any of the functions may be null.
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

  /// Of the tensors that it makes. It allocates none.
  TensorSpecs (*specs)(const Problem&, const Batch&, const StepSettings&) = nullptr;
  /// Adds those tensors to the call.
  void (*before_launches)(Call&, const StepSettings&) = nullptr;
  /// Comes once the outputs are back on the host, and before they are judged.
  void (*after_launches)(const Call&) = nullptr;
};

const std::vector<HostStep>& host_steps();

}  // namespace pa
