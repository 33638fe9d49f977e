// The core executes and announces; observers watch, and throw Fault when they find something. Each
// thread has its own, and they see one workgroup at a time.
#pragma once

#include <memory>
#include <span>

#include "sim/core/access.hpp"
#include "sim/core/wave.hpp"

namespace pa::sim {

using Waves = std::span<const std::unique_ptr<Wave>>;

/// What one workgroup did. It counts only if its work is accepted.
struct Observed {
  std::vector<u32> instructions;  ///< Those that ran, by their place in the program.
  std::vector<ClippedLoads> clipped;
  std::optional<Stop> traced_store;
  Hull strays;
};

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void workgroup_starts(Waves /*waves*/) {}
  /// Every wave has had its turn, and some are still running.
  virtual void round_ended(Waves /*waves*/) {}
  virtual void barrier_released() {}

  /// True puts waves on the slower loop that calls instruction_starts().
  virtual bool watches_instructions() const { return false; }
  virtual void instruction_starts(const Wave& /*wave*/, const Instruction& /*in*/) {}

  /// After the access, so a store's bytes are in the LDS.
  virtual void lds_accessed(const Wave& /*wave*/, const LocalAccess& /*access*/, Use /*use*/) {}
  /// Before the access. `lane` is the lowest that touches the region, at `address`.
  virtual void region_accessed(const Region& /*region*/, u64 /*address*/,
                               std::optional<int> /*lane*/, Use /*use*/) {}
  /// Before a store or an atomic, with each lane's address.
  virtual void global_written(const Wave& /*wave*/, const GlobalAccess& /*access*/) {}
  /// The byte at `address` lies in no region. True lets the access go on without it.
  virtual bool forgives(u64 /*address*/) { return false; }
  /// The range check of the descriptor whose base is `base` gave `lanes` zeros.
  virtual void load_clipped(const Wave& /*wave*/, const Instruction& /*in*/, u64 /*base*/,
                            LaneMask /*lanes*/) {}

  /// The workgroup stopped in `wave`.
  virtual void describe(const Wave& /*wave*/, Stop& /*stop*/) const {}
  /// Hands over what it has gathered since the workgroup started.
  virtual void report(Observed& /*observed*/) {}
};

}  // namespace pa::sim
