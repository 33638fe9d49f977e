// `pa-sweep report` and `pa-sweep diff`.
#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "sweep/audit/report/formats.hpp"
#include "sweep/command.hpp"
#include "sweep/folder_options.hpp"
#include "sweep/report/diff.hpp"
#include "sweep/report/formats.hpp"
#include "sweep/terminal.hpp"

namespace pa::sweep {

int report_command(const Arguments& arguments) {
  if (arguments.operands.empty()) throw UsageError("give a result folder");
  const Format& format = format_from(arguments);
  if (const auto folders = result_folders(arguments.operands); audit::is_audit_folder(folders[0])) {
    if (arguments.has("pivot")) throw UsageError("--pivot needs a matrix, and this is an audit");
    const audit::Assessment assessment(audit::load_audit(folders));
    audit::print_report(format.name, assessment);
    return arguments.has("exit-code") ? assessment.exit_code() : exit_code::ok;
  }
  const Sweep sweep = load_sweep(arguments.operands);
  ReportOptions options{.colour = wants_colour()};
  if (const auto axes = arguments.last("pivot")) options.layout = Layout::parse(*axes, sweep.plan);
  const Assessment assessment(sweep);
  print_report(format, assessment, options);
  return arguments.has("exit-code") ? assessment.exit_code() : exit_code::ok;
}

int diff_command(const Arguments& arguments) {
  if (arguments.operands.size() != 2) throw UsageError("give two result folders: OLD and NEW");
  const std::string_view format = format_from(arguments).name;
  if (format != "text" && format != "markdown" && format != "json") {
    throw UsageError("a diff comes as text, markdown or json, not {}", format);
  }
  const Sweep before = load_sweep({arguments.operands[0]});
  const Sweep after = load_sweep({arguments.operands[1]});
  const Diff diff(before, after);
  if (format == "json") {
    print(json_line(diff.json()) + "\n");
  } else {
    print(format == "text" ? as_text(diff.document(), wants_colour())
                           : as_markdown(diff.document()));
  }
  return diff.exit_code();
}

}  // namespace pa::sweep
