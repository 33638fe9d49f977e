// How long a call may take, and how closely sim looks at it.
#pragma once

#include <optional>

#include "repro/attention/call.hpp"
#include "repro/case/case.hpp"
#include "repro/device/device.hpp"
#include "repro/device/runtime_call.hpp"

namespace pa {

/// The seconds after which the call is a HANG, given `--timeout`. None on sim, which keeps its own
/// time, since it can tell a slow host from an endless kernel.
std::optional<double> time_limit(std::optional<double> timeout,
                                 const std::vector<const Call*>& calls,
                                 const DeviceIdentity& device);
/// The same for a call of a GPU's runtime that runs no kernel of the case.
std::optional<double> time_limit(std::optional<double> timeout, RuntimeCall::Pace pace);

/// What the case asks of call `number`, with the work of its largest sequence.
SimOptions sim_options_for(const Case& c, const Call& call, int64_t number, int threads);

}  // namespace pa
