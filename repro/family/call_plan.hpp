// One call's host steps, tensors and launches, worked out from the description and checked before
// anything is allocated.
#pragma once

#include "repro/device/chip.hpp"
#include "repro/device/launch.hpp"
#include "repro/family/arguments.hpp"
#include "repro/family/host_step.hpp"
#include "repro/family/kernel.hpp"

namespace pa {

struct PlannedStep {
  const HostStep* step = nullptr;
  StepSettings settings;
};

struct PlannedScratch {
  std::string name;
  std::vector<std::string> pointers;  ///< Tensors whose addresses it holds.
  Bytes fill;  ///< One element; empty when the content is not to be relied on.
};

struct PlannedLaunch {
  Launch launch;  ///< Without its arguments.
  ArgumentLayout arguments;
  KernelRef kernel;
};

struct CallPlan {
  std::vector<PlannedStep> steps;
  std::vector<PlannedScratch> scratch;
  std::vector<PlannedLaunch> launches;
  TensorSpecs tensors;             ///< The problem's, the steps' and the scratch.
  std::vector<std::string> taken;  ///< Those of them that the launches take.
  std::vector<size_t> left_out;    ///< The sequences that the kernel does not compute.
  std::vector<std::string> notes;  ///< For the record.
};

/// Throws Unsupported when a requirement fails or the grid is too large, Unloadable when the binary
/// does not fit the chip, and UsageError when the user's description does not fit the binary.
CallPlan plan_call(const Problem& problem, int64_t call, const Kernel& kernel, const Chip& chip);

/// What `--dry-run` prints.
std::string plan_text(const CallPlan& plan);

}  // namespace pa
