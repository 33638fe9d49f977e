#include "support/command_line.hpp"

#include <algorithm>
#include <map>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/version.hpp"

namespace pa {
namespace {

void declare(CLI::App& app, const Command& command, Arguments& arguments) {
  app.footer(command.footer);
  for (const Option& option : command.options) {
    const std::string flag = "--" + option.name;
    CLI::Option* added = option.value == Option::Value::none ? app.add_flag(flag, option.help)
                                                             : app.add_option(flag);
    added->description(option.help)->group(option.group);
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (option.value == Option::Value::none) {
      added->disable_flag_override();
      continue;
    }
    added->type_name(option.value_name);
    if (option.value == Option::Value::optional) added->expected(0, 1);
    if (option.takes_many) added->allow_extra_args();
  }
  if (!command.operands.empty()) {
    app.add_option(command.operands, arguments.operands, command.operands_help)->type_name("");
  }
  for (const Command& each : command.subcommands) {
    declare(*app.add_subcommand(each.name, each.summary), each, arguments);
  }
  if (!command.subcommands.empty()) app.require_subcommand(1);
}

/// The subcommand that the first word names, or null.
const Command* subcommand_in(const Command& command, const std::vector<std::string>& words) {
  if (command.subcommands.empty() || (!words.empty() && words[0].starts_with("-"))) return nullptr;
  std::vector<std::string> names;
  for (const Command& each : command.subcommands) {
    if (!words.empty() && each.name == words[0]) return &each;
    names.push_back(each.name);
  }
  if (words.empty()) throw UsageError("give a command: {} (--help says more)", join(names, ", "));
  throw UsageError("unknown command '{}'; the commands are {}", words[0], join(names, ", "));
}

/// True for an operand that CLI11 would not leave whole: '-b 4 -c 1024' is a flag to it, and
/// '[(1, 213)]' a list to split.
bool needs_leading_space(const std::string& word, const std::string& before,
                         const Command& command) {
  const auto awaits_it = [&](const Option& option) {
    return before == "--" + option.name && option.value == Option::Value::required;
  };
  const bool is_like_flag = word.starts_with('-') && word.find_first_of(" \t\n") < word.find('=');
  const bool is_like_list = word.starts_with('[') && word.ends_with(']');
  return (is_like_flag || is_like_list) && !command.operands.empty() &&
         std::ranges::none_of(command.options, awaits_it);
}

/// Gives each flag its own name. An unknown one is refused here, with a suggestion.
std::vector<std::string> respell(const Command& command, const std::vector<std::string>& words) {
  std::map<std::string, std::string> known{{"help", "help"}, {"version", "version"}};
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    names.push_back("--" + option.name);
    known[option.name] = option.name;
    for (const std::string& alias : option.aliases) known[alias] = option.name;
  }
  std::vector<std::string> result;
  bool flags_ended = false;
  for (const std::string& word : words) {
    flags_ended = flags_ended || word == "--";
    if (needs_leading_space(word, result.empty() ? "" : result.back(), command)) {
      result.push_back(" " + word);
      continue;
    }
    if (flags_ended || !word.starts_with("--")) {
      result.push_back(word);
      continue;
    }
    const size_t equals = word.find('=');
    const std::string typed = word.substr(0, equals);
    const auto found = known.find(plain_name(typed));
    if (found == known.end())
      throw UsageError("unknown flag {}{}", typed, suggestion(typed, names));
    // CLI11 would take the next word for the value of `--name=`.
    if (equals == word.size() - 1) throw UsageError("{} needs a value", typed);
    result.push_back("--" + found->second + word.substr(typed.size()));
  }
  return result;
}

void collect(const CLI::App& app, const Command& command, Arguments& arguments) {
  std::map<const CLI::Option*, size_t> seen;
  for (const CLI::Option* given : app.parse_order()) {
    if (given->get_lnames().empty()) continue;
    const std::string& name = given->get_lnames().front();
    const auto option = std::ranges::find(command.options, name, &Option::name);
    if (option == command.options.end()) continue;
    const std::string& value = given->results().at(seen[given]++);
    const bool bare = option->value == Option::Value::none ||
                      (option->value == Option::Value::optional && value.empty());
    arguments.options.push_back({name, bare ? "yes" : value});
  }
}

}  // namespace

std::optional<std::string> Arguments::last(std::string_view name) const {
  const auto values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::vector<std::string> Arguments::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const Given& given : options) {
    if (given.name == name) values.push_back(given.value);
  }
  return values;
}

std::optional<Arguments> parse_command_line(const Command& command,
                                            const std::vector<std::string>& words) {
  Arguments arguments;
  CLI::App app(command.summary, command.name);
  app.set_version_flag("--version", fmt::format("{} {}", command.name, version()));
  app.get_formatter()->column_width(32);
  declare(app, command, arguments);

  const Command* subcommand = subcommand_in(command, words);
  const Command& active = subcommand != nullptr ? *subcommand : command;
  auto reversed = respell(active, words);
  std::ranges::reverse(reversed);
  try {
    app.parse(reversed);
  } catch (const CLI::Success& answered) {
    app.exit(answered);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
  if (subcommand != nullptr) arguments.subcommand = active.name;
  collect(subcommand != nullptr ? *app.get_subcommand(active.name) : app, active, arguments);
  return arguments;
}

}  // namespace pa
