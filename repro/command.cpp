#include "repro/command.hpp"

#include "repro/case/command.hpp"
#include "repro/intake/intake.hpp"

namespace pa {

Command repro_command() {
  const auto toggle = [](const char* name, const char* help) {
    return Option{.name = name, .value = Option::Value::none, .help = help};
  };
  Command command{
      .name = "pa-repro",
      .summary =
          "Launch one paged-attention case on a kernel binary, and say OK, CRASH@k or WRONG@k.",
      .operands = "shape",
      .operands_help =
          "A line from a report or a command, such as bs=128 ctx=6724 qlen=3; flags override it",
      .options =
          {toggle("json", "Print the record as one line of JSON, and nothing else"),
           toggle("inspect", "Describe the binary, and run nothing"),
           toggle("draft", "Print a description of the binary to fill in for --abi"),
           toggle("dry-run", "Print the arguments and the geometry, and launch nothing"),
           toggle("coverage", "On sim, record which of the kernel's instructions ran"),
           toggle("no-explain",
                  "Do not look for the cause or the reach of a fault, or try other schedules"),
           toggle("list-kernels", "Name the bundled kernel and the specimens"),
           {.name = "threads",
            .value_name = "N",
            .help = "Host threads; the result never depends on it [one a core]"},
           toggle("host-inputs", "On a GPU, make and check every input on the host, however slow"),
           toggle("core-dumps", "Let a crash leave a core or gpucore file"),
           toggle("in-process",
                  "Do not fork a worker, for a debugger; an abort or a hang then gives no verdict"),
           toggle("hold", "With --dry-run, keep the GPU's driver open until standard input ends"),
           toggle("verbose", "Log each step with its time")},
      .footer = "Exit status: 0 OK; 1 CRASH, WRONG or HANG; 2 bad input; 125 SKIP or ERROR."};
  for (const std::vector<Option>& more : {intake_options(), case_options()})
    command.options.insert(command.options.end(), more.begin(), more.end());
  return command;
}

}  // namespace pa
