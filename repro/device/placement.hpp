// The four placements: where on a device each buffer goes.
#pragma once

#include <memory>

#include "repro/device/device.hpp"
#include "repro/tensors/tensor.hpp"

namespace pa {

struct PlacementRequest {
  Placement placement = Placement::guard_end;
  std::vector<std::string> guard;  ///< The tensors to guard; all of them when it is empty.
  uint64_t slack = 0;
  bool straddle = false;
  uint64_t alignment = 1;  ///< The least that the kernel needs of a pointer.
};

struct Site {
  uint64_t address = 0;
  Block block;  ///< The mapped memory around it.
  /// True when a guard was meant to touch it. Alignment can leave `blind_spot` bytes between them.
  bool is_tight = false;
  uint64_t blind_spot = 0;
};

class Placer {
 public:
  virtual ~Placer() = default;

  /// A site for each buffer of a call, in the same order. A pool keeps its site from call to call.
  /// Calls that are on the device together have different slots, and share only the pools.
  virtual std::vector<Site> place(const std::vector<Buffer*>& buffers, size_t slot) = 0;
};

/// A `--guard` that names none of these tensors would leave all unguarded, and give a false OK.
/// Throws UsageError for an unknown name, and Unsupported when the launch only lacks it.
void check_guards(const std::vector<std::string>& guard, const Tensors& tensors);

std::unique_ptr<Placer> make_placer(Device& device, PlacementRequest request);
std::unique_ptr<Placer> make_torch_placer(Device& device);

}  // namespace pa
