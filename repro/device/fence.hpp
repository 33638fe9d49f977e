// Guards that cost no memory. An AMD GPU shares the process's addresses, and its runtime gets them
// from mmap(). So it can map nothing on the GPU at an address that the process holds for itself.
#pragma once

#include "repro/device/device.hpp"

namespace pa::gpu {

/// Holds the addresses of a block and at least `guard_span` on each side, with no memory behind
/// them. Whatever is in its gap when it is destroyed is left alone.
class Fence {
 public:
  /// How far from site() the block may end up.
  static constexpr uint64_t leeway = 4 * MiB;

  /// For a block as in Device::isolate(). Throws ToolError when there are no addresses left.
  Fence(uint64_t size, uint64_t phase);
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;
  ~Fence();

  const Block& site() const { return site_; }
  /// Opens a gap, once: gives up the site and `margin` on each side, for the runtime to take.
  void open(uint64_t margin);
  /// Takes back the gap, but for `block`. False when it is not there, or not alone there.
  bool close_around(const Block& block);
  /// Takes back the gap, if it is free.
  void close();

 private:
  Block whole_;
  Block site_;
  Block gap_;
};

}  // namespace pa::gpu
