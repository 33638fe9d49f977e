// What a pasted line, a model's file or a log comes to.
#pragma once

#include <string>
#include <vector>

#include "support/command_line.hpp"

namespace pa {

using Flags = std::vector<Arguments::Given>;

struct Reading {
  Flags flags;  ///< Of fields, by their own names.
  /// What its user should know: how a doubtful word was taken, and what was passed over.
  std::vector<std::string> remarks;
  std::vector<std::string> used_flags;  ///< Typed ones whose values have gone into `flags`.
};

}  // namespace pa
