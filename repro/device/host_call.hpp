// Calls a CPU kernel and survives its faults.
#pragma once

#include <cstdint>
#include <optional>

namespace pa {

struct HostFault {
  int signal = 0;
  uint64_t address = 0;
  std::optional<bool> is_write;  ///< Where the CPU tells.
  uint64_t pc = 0;
};

/// Runs `entry(arguments)` on a thread of its own. A thread that faults, the kernel's own helpers
/// included, is parked for good, so after a fault the process should report and exit.
std::optional<HostFault> call_host_kernel(void (*entry)(const void*), const void* arguments);

}  // namespace pa
