// Who does what in a run: the host or a GPU's service kernels, one thread or several. None of it
// changes the inputs or the verdict. A small case takes the plainest way, on which a GPU runs no
// kernel but the case's own.
#pragma once

#include "repro/run/call_sink.hpp"

namespace pa {

/// On a GPU.
bool wants_service(const Problem& problem, const RunOptions& options);
/// Where there are service kernels.
PoolMaker pool_maker(const Case& c, const Problem& problem, const Kernel& kernel);

std::unique_ptr<CallSink> make_sink(const RunContext& context);

}  // namespace pa
