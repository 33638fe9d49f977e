#pragma once

namespace pa {

/// Gives the process's other threads a moment to be woken, and then returns once they are all
/// asleep, or after a quarter of a second.
void let_other_threads_run();

}  // namespace pa
