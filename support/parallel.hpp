#pragma once

#include <cstdint>
#include <functional>

namespace pa {

/// The cores that this process may run on.
int available_cores();

/// Calls `body(i)` for each i below `count`, on up to `threads` threads (0: one a core). Indices
/// are handed out in rising order. The first exception stops the rest and is rethrown.
void parallel_for(int64_t count, int threads, const std::function<void(int64_t)>& body);

}  // namespace pa
