// What `run` and `audit` share: the flags of a command that fills a result folder.
#pragma once

#include "support/command_line.hpp"
#include "sweep/report/formats.hpp"
#include "sweep/run/launcher.hpp"
#include "sweep/run/slurm.hpp"
#include "sweep/store/run_info.hpp"

namespace pa::sweep {

// Each throws UsageError.

/// Refuses those that cannot go together.
void check_folder_flags(const Arguments& arguments);

/// With `--resume` and no `--shard`, that of the folder.
Shard shard_from(const Arguments& arguments);
/// `--out`, or a new folder that is named by the time.
std::string folder_from(const Arguments& arguments, const RunInfo& info);
const Format& format_from(const Arguments& arguments);
SlurmOptions slurm_options(const Arguments& arguments);

/// This machine, and the command that was typed.
RunInfo describe_run(const std::vector<std::string>& words, Shard shard);

/// Only pa-repro can tell that a description, a dump or a tensor's name is wrong. Asking it about
/// one case refuses that, and a missing pa-repro, before the folder is made.
void refuse_bad_case(const Case& c, const Launcher& launcher);

/// `unfinished` is as "3 cells".
void say_how_to_resume(const Arguments& arguments, const std::string& unfinished,
                       const std::string& folder);

}  // namespace pa::sweep
