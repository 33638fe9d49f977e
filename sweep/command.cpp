#include "sweep/command.hpp"

#include "repro/case/command.hpp"
#include "repro/intake/intake.hpp"
#include "support/errors.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "sweep/report/formats.hpp"
#include "sweep/run/scheduler.hpp"
#include "sweep/run/slurm.hpp"

namespace pa {
namespace {

Option flag(std::string name, std::string help) {
  return {std::move(name), Option::Value::none, "", std::move(help)};
}

Option valued(std::string name, std::string value_name, std::string help) {
  return {std::move(name), Option::Value::required, std::move(value_name), std::move(help)};
}

Option format_option(std::vector<std::string> names) {
  Option option = valued("format", "NAME", fmt::format("{} [{}]", join(names, ", "), names[0]));
  option.choices = std::move(names);
  return option;
}

Option report_format_option() {
  std::vector<std::string> names;
  for (const sweep::Format& format : sweep::formats()) names.emplace_back(format.name);
  return format_option(names);
}

Option pivot_option() {
  return valued("pivot", "ROWS,COLUMNS", "One table on these two axes, the worst over the others");
}

/// For the commands that start processes: their own options, then the shared ones, then the case.
std::vector<Option> launching(std::vector<Option> options) {
  options.insert(
      options.end(),
      {valued("jobs", "N",
              "Processes at once; by default one a core, at most 8 on an NVIDIA GPU, and 1 on an "
              "AMD GPU or with --exec"),
       valued("threads", "N", "Host threads in each process; by default the cores are shared out"),
       valued("cell-timeout", "SECONDS",
              "End a process that is stuck for this long, as ERROR; by default scaled to the work"),
       flag("core-dumps", "Let a crash leave core files"),
       flag("verbose", "Say more, and have pa-repro say more in the logs")});
  for (Option& each : intake_options()) options.push_back(std::move(each));
  for (Option& each : case_options()) options.push_back(std::move(each));
  return options;
}

/// For the commands that fill a result folder, after their own options.
std::vector<Option> filling(std::vector<Option> first, const char* items, int64_t shards) {
  first.insert(
      first.end(),
      {valued("out", "DIR", "The result folder [results/DATE-TIME]"),
       flag("resume", fmt::format("Finish the {} that --out lacks; with nothing else given, it "
                                  "does as it was asked then",
                                  items)),
       valued("shard", "I/N", "Run only part I of N, counted from 1"),
       flag("slurm", "Submit the shards as a Slurm job array, wait, and merge them"),
       valued("shards", "N",
              fmt::format("Tasks for --slurm [one for {} {}, at most 32]", shards, items)),
       valued("sbatch-arg", "ARG", "Pass this to sbatch, as in --sbatch-arg=--gpus=1; repeatable"),
       flag("no-positive-controls", "Do not run the specimens that prove a fault would be seen"),
       report_format_option(), flag("json", "The same as --format json")});
  return launching(std::move(first));
}

Command describe_audit() {
  std::vector<Option> options = filling(
      {valued(
           "since", "REV|FILE|DIR",
           "Audit only what has changed since then, on both sides, and fail only for what is new"),
       flag("list", "Print the cases that each binary starts with, and run nothing")},
      "binaries", sweep::binaries_per_shard);
  for (Option& each : options) {
    if (each.name == "path")
      each.help = "With --aiter or --git: a file's name, its path, or a glob of either; repeatable";
    if (each.name != "kernel") continue;
    each.help = "The binaries to audit: files, folders or bundled kernels";
    each.value_name = "FILE|DIR...";
    each.takes_many = true;
  }
  return {"audit",
          "Find the faults in every binary, with no shape given",
          "",
          "",
          options,
          {},
          "Name the binaries with --aiter, --git or --kernel. Any other flag of a case pins that "
          "field.\n"
          "Exit: 0 no finding, or with --since no new one; 1 otherwise; 2 bad input;\n"
          "125 no such finding, but a binary could not be judged, or none matched."};
}

Command describe_run() {
  return {
      "run",
      "Run each cell of a matrix in a fresh process, and print the table",
      "MATRIX",
      "A .toml matrix or a .csv of cases; without one, the flags are the matrix",
      filling(
          {flag("list", "Print each cell's command and run nothing"),
           valued("sample", "N", "Run only N cells, drawn at random, and the controls"),
           valued("sample-seed", "N", "Which cells --sample draws [0]"),
           valued("trials", "N", "Run each cell N times; mixed outcomes are FLAKY [1]"),
           flag("coverage", "On sim, report which of the kernel's instructions the cells reached"),
           valued("exec", "COMMAND",
                  "Run this in place of pa-repro, with no shell; {bs} stands for the cell's value"),
           valued("title", "TEXT", "The title of the reports"), pivot_option()},
          "cells", sweep::cells_per_shard),
      {},
      "A scalar flag takes an axis: --bs 32,64,124..130 --ctx 128..16384:x2 --qlen 1..8:2.\n"
      "A list-valued flag becomes an axis by being repeated. Flags override the file.\n"
      "--device cuda:0,cuda:1 spreads the cells over both GPUs.\n"
      "Exit: 0 all as expected; 1 an unexpected finding or a failed control; 2 bad input;\n"
      "125 no finding, but a cell ended in ERROR or is missing, or nothing ran."};
}

Command describe_report() {
  return {"report",
          "Print stored results, with shards merged",
          "DIR",
          "Result folders of one matrix or one audit, or a folder of shards",
          {report_format_option(), pivot_option(),
           flag("exit-code",
                "Exit as `run` or `audit` would have; otherwise 0 once the report is written")}};
}

Command describe_diff() {
  return {"diff",
          "Compare two sweeps: new, fixed and changed findings, and changed binaries",
          "DIR",
          "The old result folder, then the new one",
          {format_option({"text", "markdown", "json"}), flag("json", "The same as --format json")},
          {},
          "Exit: 0 no new finding; 1 a new finding; 2 bad input; 125 no new finding, but cells\n"
          "that had a verdict are now ERROR or missing, or the sweeps share no cell."};
}

const char* const pasted_help = "The case as a pasted line, such as bs=128 ctx=6724 qlen=3";

Command describe_triage() {
  return {"triage",
          "From one failing case to a bug report in Markdown, with the commits that matter",
          "CASE",
          pasted_help,
          launching({valued("trials", "N",
                            "Runs that confirm the failure and count how often it happens [3]"),
                     flag("json", "Print the result as JSON")}),
          {},
          "Exit: 0 a report was written; 2 bad input; 125 the case does not fail, or cannot run."};
}

Command describe_bisect() {
  Option binaries = valued("binaries", "FILE...", "Search these files, in order, or a folder's");
  binaries.takes_many = true;
  return {
      "bisect",
      "Find the commit or the binary at which a case's verdict changes",
      "CASE",
      pasted_help,
      launching({valued("old", "REV", "The older end, in --aiter or --git"),
                 valued("new", "REV", "The newer end [HEAD]"), binaries,
                 flag("all", "Test every distinct binary, and print each verdict"),
                 valued("trials", "N", "Runs of each binary; it fails if any run does [1]"),
                 flag("json", "Print the result as JSON")}),
      {},
      "Exit: 0 the change was found; 2 bad input; 125 the ends agree, or SKIP and ERROR hide it."};
}

}  // namespace

Command sweep_command() {
  return {.name = "pa-sweep",
          .summary = "Audit attention kernels, and sweep, compare, shrink and bisect their cases",
          .subcommands = {describe_audit(), describe_run(), describe_report(), describe_diff(),
                          describe_triage(), describe_bisect()}};
}

namespace sweep {

int64_t count_option(const Arguments& arguments, std::string_view name, int64_t otherwise,
                     int64_t least, int64_t most) {
  const auto typed = arguments.last(name);
  if (!typed) return otherwise;
  try {
    const int64_t value = parse_integer(*typed);
    if (value >= least && value <= most) return value;
    throw UsageError("{} is outside {} to {}", *typed, least, with_commas(most));
  } catch (const UsageError& error) {
    throw UsageError("--{}: {}", name, error.what());
  }
}

Case case_option(const Arguments& arguments) {
  Case c = case_from(arguments);
  for (const Field& each : fields()) {
    if (each.kind() != Field::Kind::path || each.get(c).empty()) continue;
    Axis paths{&each};
    paths.add_value(each.get(c), "");
    if (paths.values.size() > 1) throw UsageError("--{} matches more than one file", each.name);
    each.set(c, paths.values[0]);
  }
  return c;
}

LaunchOptions launch_options(const Arguments& arguments) {
  LaunchOptions options;
  if (const auto typed = arguments.last("cell-timeout")) {
    options.cell_timeout = parse_real(*typed);
    if (options.cell_timeout <= 0) throw UsageError("--cell-timeout must be above 0");
  }
  for (const std::string name : {"core-dumps", "verbose"}) {
    if (arguments.has(name)) options.flags.push_back("--" + name);
  }
  return options;
}

Resources resources_option(const Arguments& arguments) {
  return {static_cast<int>(count_option(arguments, "jobs", 0, 1, most_jobs)),
          static_cast<int>(count_option(arguments, "threads", 0, 0, most_jobs))};
}

int64_t trials_option(const Arguments& arguments, int64_t otherwise) {
  return count_option(arguments, "trials", otherwise, 1, 100'000);
}

}  // namespace sweep
}  // namespace pa
