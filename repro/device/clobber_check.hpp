// Tells whether a launch changed memory that it should have left alone. Before the launch it makes
// sure that what was sent has arrived, so that a lost copy is never blamed on the kernel.
//
// With the service kernels, the device takes a digest of each piece before and after, and only a
// piece that changed is read back. Without them, everything is read back.
#pragma once

#include "repro/attention/kv_cache.hpp"
#include "repro/device/service_kernels.hpp"

namespace pa {

/// What a range of a device's memory should hold: a part of a buffer, or else a canary.
struct ExpectedBytes {
  Block range;
  const Buffer* buffer = nullptr;
  uint64_t offset = 0;  ///< In the buffer.
  std::byte canary{};
  bool is_new = false;  ///< It was sent since the last launch.
};

/// Takes, on any thread, the digests that ClobberCheck::start() would take of a call's own buffers.
/// Their content must then stay as it is until that call.
void take_digests_ahead(const Tensors& tensors);

/// Keeps references to all that it is given. `service` may be null.
class ClobberCheck {
 public:
  ClobberCheck(Device& device, const KvCache& cache, ServiceKernels* service)
      : device_(device), cache_(cache), service_(service) {}

  /// Comes before a launch. Throws as confirm() does, for those that are new.
  void start(const std::vector<ExpectedBytes>& expected);
  /// The address of the first byte that has changed since, outside the writable buffers.
  std::optional<uint64_t> first_change();

  /// Reads it back, and throws ToolError unless it is as expected.
  void confirm(const ExpectedBytes& expected);

 private:
  std::vector<uint64_t> digests();
  std::optional<uint64_t> first_difference(const ExpectedBytes& expected);

  Device& device_;
  const KvCache& cache_;
  ServiceKernels* service_;
  std::vector<ExpectedBytes> expected_;
  std::vector<uint64_t> digests_before_;
};

}  // namespace pa
