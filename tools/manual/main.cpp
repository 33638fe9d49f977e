// Writes docs/flags.md and the shell completions from the tables that drive `--help`.
//
//   pa-manual flags|pa-repro|pa-sweep OUTPUT
#include <algorithm>
#include <cstdio>

#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "repro/command.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "sweep/command.hpp"

namespace pa {
namespace {

std::string in_cell(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string table_of(const std::vector<Option>& options) {
  std::string text = "| Flag | Meaning |\n|---|---|\n";
  for (const Option& option : options) {
    const std::string flag(trim(fmt::format("--{} {}", option.name, option.value_name)));
    const std::string also =
        option.aliases.empty() ? "" : fmt::format(". Also `--{}`", join(option.aliases, "`, `--"));
    text +=
        fmt::format("| `{}` | {}{} |\n", in_cell(flag, "|"), in_cell(option.help, "|*<_"), also);
  }
  return text;
}

std::string section_of(const std::string& title, const Command& command) {
  auto own = command.options;
  const bool takes_case = std::erase_if(own, [](const Option& option) {
                            return find_field(option.name) != nullptr;
                          }) > 0;
  std::string text = fmt::format(
      "\n## {}\n\n{}{}{}\n\n", title, command.summary, command.summary.ends_with('.') ? "" : ".",
      takes_case ? " It also takes [the flags of a case](#a-case)." : "");
  if (!command.operands.empty())
    text += fmt::format("`{}`: {}.\n\n", command.operands, command.operands_help);
  return text + table_of(own);
}

std::string flags_page() {
  std::string page =
      "# Flags\n\n"
      "Generated from the tables behind `--help` by `cmake --build build --target flags-page`. "
      "Defaults\n"
      "are in brackets. Names take any letter case, and underscores for hyphens. Numbers may be "
      "written\n"
      "`70_000`, `2^24`, `2**31-1`, `0x80`, `8Mi` or `16k`; k, M and G are powers of 1,024.\n";
  page += section_of("pa-repro", repro_command());
  for (const Command& each : sweep_command().subcommands)
    page += section_of("pa-sweep " + each.name, each);
  page +=
      "\n## A case\n\nThese are also the keys of a [matrix](matrices.md), and, with underscores, "
      "of a record's `case`.\n";
  for (auto rest = case_options(); !rest.empty();) {
    const std::string group = rest.front().group;
    const auto end =
        std::ranges::find_if(rest, [&](const Option& option) { return option.group != group; });
    page += fmt::format("\n### {}\n\n{}", group, table_of({rest.begin(), end}));
    rest.erase(rest.begin(), end);
  }
  return page;
}

/// Arms of a `case` on "SUBCOMMAND PREVIOUS_WORD".
std::string completion_arms(const Command& command, const std::string& lead) {
  std::string arms;
  std::vector<std::string> flags{"--help"};
  for (const Option& option : command.options) {
    flags.push_back("--" + option.name);
    if (option.value != Option::Value::required) continue;
    arms += fmt::format("    {}\\ --{}) words={} ;;\n", lead, option.name,
                        shell_quote(join(option.choices, " ")));
  }
  return arms + fmt::format("    {}\\ *) [[ $2 != -* ]] || words={} ;;\n", lead,
                            shell_quote(join(flags, " ")));
}

std::string completion(const Command& command) {
  std::string arms = command.subcommands.empty() ? completion_arms(command, "*") : "";
  std::vector<std::string> names;
  for (const Command& each : command.subcommands) {
    names.push_back(each.name);
    arms += completion_arms(each, each.name);
  }
  if (!names.empty())
    arms = fmt::format("    *\\ \"$1\") words='{}' ;;\n{}", join(names, " "), arms);
  return fmt::format(
      R"(# Bash completion for {0}. Where it offers nothing, file names are completed.
_{0}() {{
  local words=''
  case "${{COMP_WORDS[1]}} $3" in
{1}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _{0} {0}
)",
      command.name, arms);
}

}  // namespace
}  // namespace pa

int main(int argc, char** argv) {
  using namespace pa;
  try {
    if (argc != 3) throw UsageError("usage: pa-manual flags|pa-repro|pa-sweep OUTPUT");
    const std::string what = argv[1];
    write_file(argv[2], what == "flags"
                            ? flags_page()
                            : completion(what == "pa-repro" ? repro_command() : sweep_command()));
    return exit_code::ok;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return exit_code::usage;
  }
}
