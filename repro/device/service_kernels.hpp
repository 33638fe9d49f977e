// The host's side of kernels/service.hip, which makes the pool on a device and takes digests of its
// memory, so that neither has to cross the bus.
#pragma once

#include <memory>

#include "repro/attention/kv_recipe.hpp"
#include "repro/attention/kv_store.hpp"
#include "repro/device/device.hpp"

namespace pa {

/// Keeps a reference to the device. A failure of one of these kernels throws ToolError.
class ServiceKernels {
 public:
  /// A page of more heads and slots is for the host to make.
  static constexpr int64_t most_tokens_in_a_page = 1 << 22;

  /// Null when they were not built for the device, or its runtime refuses them.
  static std::unique_ptr<ServiceKernels> load(Device& device);
  ServiceKernels(Device& device, ModuleId module) : device_(device), module_(module) {}

  /// `store` has the device's addresses.
  void make_pages(const KvRecipe& recipe, const KvStore& store, std::span<const PageFill> pages);
  /// For each range, digest_of() its bytes.
  std::vector<uint64_t> digests(std::span<const Block> ranges);

 private:
  uint64_t workspace(uint64_t size);
  void launch(const std::string& symbol, uint64_t workgroups, ByteView arguments);

  Device& device_;
  ModuleId module_;
  std::optional<Block> workspace_;
};

uint64_t digest_of(ByteView bytes);

}  // namespace pa
