// A call on its way to the device: planned, and then prepared on the host.
#pragma once

#include <memory>

#include "repro/attention/inputs.hpp"
#include "repro/case/record.hpp"
#include "repro/family/call_plan.hpp"

namespace pa {

struct PlannedCall {
  int64_t number = 0;
  const Kernel* kernel = nullptr;
  KernelIdentity identity;  ///< The kernel's, as the record has it,
  std::string unused;       ///< and so is this.
  std::shared_ptr<const CallPlan> plan;
  bool is_last = false;
};

/// Makes the record speak of this call and its kernel.
void point_at(const PlannedCall& planned, Record& record);

struct PreparedCall : PlannedCall {
  Call call;
  Tensors taken;  ///< Those that the launches take.
};

/// Makes the call's tensors. It stocks the pool for the call too, unless Inputs::can_fill_ahead():
/// then any thread may run this, and CallLauncher stocks the pool.
PreparedCall prepare_call(const PlannedCall& planned, Inputs& inputs, int threads);

}  // namespace pa
