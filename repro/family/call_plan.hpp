// One call's launches, worked out from the description and checked before anything runs.
#pragma once

#include <optional>

#include "repro/device/device_tensors.hpp"
#include "repro/family/aiter_work_list.hpp"
#include "repro/family/arguments.hpp"
#include "repro/family/kernel.hpp"

namespace pa {

struct PlannedLaunch {
  Launch launch;  ///< Without its arguments.
  ArgumentLayout arguments;
};

struct CallPlan {
  std::vector<PlannedLaunch> launches;
  Tensors tensors;  ///< Those that the launches take.
  std::optional<WorkList> work_list;
};

/// Adds the description's own tensors to `call`. Throws Unsupported when a requirement fails or the
/// grid is too large, ToolError when the binary does not fit the chip, and UsageError when the
/// description does not fit the binary.
CallPlan plan_call(Call& call, const Kernel& kernel, const Supports& supports,
                   const DeviceInfo& device);

/// The launch, with the addresses that its tensors have now. One that the case lacks is null.
Launch with_addresses(const PlannedLaunch& planned, const Tensors& tensors,
                      const DeviceTensors& on_device);

/// What `--dry-run` prints.
std::string plan_text(const CallPlan& plan);

}  // namespace pa
