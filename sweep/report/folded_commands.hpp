// A long list of commands that differ in one number, as its first command and the other numbers.
#pragma once

#include <span>
#include <string>

namespace pa::sweep {

struct FoldedCommands {
  size_t count = 0;  ///< How many commands `text` stands for.
  std::string text;  ///< Whole lines, for a shell.
};

/// The first of `commands`. If several after it differ from it only in the value of one flag, a
/// comment stands for them: "# and the same with --bs 64, 96 and 124..130".
FoldedCommands fold_first(std::span<const std::string> commands);

}  // namespace pa::sweep
