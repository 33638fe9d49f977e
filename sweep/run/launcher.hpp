// How a case becomes a process, and how the end of that process becomes a verdict.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "repro/case/record.hpp"
#include "sweep/run/pool.hpp"

namespace pa::sweep {

class Launcher {
 public:
  virtual ~Launcher() = default;

  /// The line that reruns the case in a shell.
  virtual std::string command(const Case& c) const = 0;
  virtual Job job(const Case& c, int threads) const = 0;
  virtual Record judge(const Case& c, const Exit& exit) const = 0;
  /// True for pa-repro, which also has dry runs and bundled kernels.
  virtual bool is_repro() const = 0;
};

struct LaunchOptions {
  double cell_timeout = 0;         ///< For the whole process; 0 is scaled to the work.
  std::vector<std::string> flags;  ///< For pa-repro, beyond those of the case.
  /// More of them, for the cases that need some.
  std::function<std::vector<std::string>(const Case&)> flags_for;
};

/// Runs $PA_REPRO, else the pa-repro beside this program, else the one on PATH. It is looked for
/// only when a job is needed, and ToolError is thrown when there is none.
std::unique_ptr<Launcher> repro_launcher(LaunchOptions options = {});

/// The path of this program.
std::string own_path();

}  // namespace pa::sweep
