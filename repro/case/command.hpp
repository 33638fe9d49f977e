// A Case as a command line, in both directions.
#pragma once

#include <string>
#include <vector>

#include "repro/case/case.hpp"
#include "support/command_line.hpp"

namespace pa {

/// One option for each field.
std::vector<Option> case_options();

/// The Case that these flags describe. Operands, and flags that are not
/// fields, are passed over. Logs how an ambiguous word was read. Throws UsageError.
Case case_from(const Arguments& arguments);

/// The flags that give `c`: the shape and KV type always, the rest where they are not the default.
/// With `--fit`, a field that it could choose is there exactly when it was given, and so is one
/// that the files of `--load` could set.
std::vector<std::string> case_arguments(const Case& c);
/// What a cell's id is made from: the same, but `--load` makes no difference to the rest.
std::vector<std::string> identifying_arguments(const Case& c);

/// "pa-repro ...", quoted for a POSIX shell.
std::string case_command(const Case& c);

}  // namespace pa
