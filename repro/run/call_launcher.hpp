// Puts prepared calls on the device and launches them. It keeps the record's account of which call
// and kernel are in flight, and announces them, so that a verdict can be given if the process dies.
#pragma once

#include "repro/device/device_tensors.hpp"
#include "repro/run/call_sink.hpp"

namespace pa {

/// Calls that are on the device together, in order.
using Window = std::vector<const PreparedCall*>;

/// What came of one run of a window, before its outputs are judged.
struct WindowResult {
  std::optional<Failure> failure;  ///< A crash, or a write where none belongs.
  std::optional<WorkgroupRace> race;
  bool has_ended = false;  ///< The kernels did.
};

class CallLauncher {
 public:
  explicit CallLauncher(const RunContext& context) : context_(context) {}

  /// The methods below are for this window, which must outlive their use.
  void place(const Window& window);
  DeviceTensors& tensors() { return *on_device_; }

  LaunchResult launch(const SimOptions& options);
  /// Launches, looks for clobbered inputs, and brings back the outputs.
  WindowResult run(const SimOptions& options);

  /// Before wrong rows of an earlier or present call are believed: throws ToolError unless the
  /// pages that the device made for their sequence are right.
  void confirm_pool(const Call& call, const Failure& failure);

 private:
  Launch with_addresses(const PlannedLaunch& planned, const Tensors& tensors) const;
  LaunchResult launch_in_turn(const PreparedCall& prepared, SimOptions options);
  void prepare_streams();
  void fetch_outputs();

  RunContext context_;
  std::map<const Binary*, ModuleId> modules_;
  std::optional<DeviceTensors> on_device_;
  std::unique_ptr<Streams> streams_;
  Window window_;
};

}  // namespace pa
