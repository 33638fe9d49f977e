// After a worker has failed among calls that ran together or ran ahead, fresh workers run those
// calls again, serialised, to find the one at fault and a command that makes only that call.
#pragma once

#include <functional>

#include "repro/case/record.hpp"

namespace pa {

bool needs_replay(const Record& record);

/// `run` runs a case in a fresh worker, which judges each call before the next.
Record replayed(Record record, const std::function<Record(const Case&)>& run);

}  // namespace pa
