// Runs a case in a forked worker, so that the verdict and its k survive whatever ends the worker:
// an abort from a runtime's thread, a signal, a kill, or a kernel that never returns.
#pragma once

#include <functional>

#include "repro/run/listener.hpp"

namespace pa {

/// Ends by calling RunListener::finished(), or by throwing UsageError.
using WorkerTask = std::function<void(RunListener&)>;

/// Passes the start of each call and the worker's final record on to `output`, and what it or a
/// runtime prints to standard error. No GPU runtime may have been started in this process.
void supervise(const Case& c, const WorkerTask& work, RunListener& output);

}  // namespace pa
