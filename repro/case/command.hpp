// A Case as a command line, in both directions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "repro/case/case.hpp"
#include "support/command_line.hpp"

namespace pa {

/// One option for each field.
std::vector<Option> case_options();

/// The Case that these flags describe, with operands read by apply_pasted(). Flags that are not
/// fields are passed over. Logs how an ambiguous word was read. Throws UsageError.
Case case_from(const Arguments& arguments);

/// Applies a line from a log or a bug report: `bs=128 ctx=6724 qlen=3 total_qo=384`,
/// `batch_size=128, ctx_len=6724, GQA=8` or `[(1, 213), (3, 16)]`. Throws UsageError.
void apply_pasted(Case& c, std::string_view line);

/// The flags that give `c`: the shape and KV type always, the rest where they are not the default.
/// With `--fit`, a field that it could choose is there exactly when it was given, and so is one
/// that the files of `--load` could set.
std::vector<std::string> case_arguments(const Case& c);
/// What a cell's id is made from: the same, but `--load` makes no difference to the rest.
std::vector<std::string> identifying_arguments(const Case& c);

/// "pa-repro ...", quoted for a POSIX shell.
std::string case_command(const Case& c);

}  // namespace pa
