#pragma once

#include "support/command_line.hpp"

namespace pa {

/// pa-repro's command line: the fields of a Case, and what to do with it.
Command repro_command();

}  // namespace pa
