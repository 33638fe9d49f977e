// A program's command line as data. One description drives parsing, help, the manual's reference
// and shell completion. CLI11 stays behind this header: it is slow to compile.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pa {

struct Option {
  enum class Value { none, optional, required };

  std::string name;  ///< Without the dashes.
  Value value = Value::required;
  std::string value_name;
  std::string help;
  std::string group = "Options";
  std::vector<std::string> aliases;  ///< Accepted, and left out of the help.
  std::vector<std::string> choices;  ///< Offered by shell completion.
  bool takes_many = false;           ///< `--name A B C`
};

struct Command {
  std::string name;
  std::string summary;
  std::string operands;  ///< What the words without a flag are called; empty when none is allowed.
  std::string operands_help;
  std::vector<Option> options;
  std::vector<Command> subcommands;
  std::string footer;
};

struct Arguments {
  struct Given {
    std::string name;   ///< Option::name, however it was spelt.
    std::string value;  ///< "yes" for an option given without one.
  };

  std::string subcommand;
  std::vector<Given> options;  ///< In the order typed.
  std::vector<std::string> operands;

  bool has(std::string_view name) const { return last(name).has_value(); }
  std::optional<std::string> last(std::string_view name) const;
  std::vector<std::string> all(std::string_view name) const;
};

/// Flag names may be in any letter case, with underscores for hyphens. Throws UsageError. Returns
/// nothing when it has answered `--help` or `--version`.
std::optional<Arguments> parse_command_line(const Command& command,
                                            const std::vector<std::string>& words);

}  // namespace pa
