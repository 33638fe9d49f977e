// Calls a CPU kernel and survives its faults.
#pragma once

#include <cstdint>
#include <optional>

namespace pa {

struct HostFault {
  int signal = 0;
  std::optional<uint64_t> address;  ///< Where the CPU tells.
  std::optional<bool> is_write;     ///< Likewise.
  uint64_t pc = 0;
};

/// Runs `entry(arguments)` on a thread of its own. A thread that faults, the kernel's own helpers
/// included, is parked for good, so after a fault the process should report and exit.
std::optional<HostFault> call_host_kernel(void (*entry)(const void*), const void* arguments);

}  // namespace pa
