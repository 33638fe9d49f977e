// What takes a case's calls from the runner, and makes them.
#pragma once

#include "repro/device/service_kernels.hpp"
#include "repro/run/listener.hpp"
#include "repro/run/prepared_call.hpp"
#include "repro/run/run_options.hpp"

namespace pa {

/// All that the calls of one problem on one device share.
struct RunContext {
  const Case& c;  ///< Says where tensors go and what to keep. `inputs` has what is computed.
  Inputs& inputs;
  Device& device;
  ServiceKernels* service;  ///< Null when the host does their work.
  Record& record;           ///< Takes what is found.
  RunListener& listener;
  const RunOptions& options;
};

/// Each method returns false once a call has given a finding, and is then not called again.
class CallSink {
 public:
  virtual ~CallSink() = default;

  virtual bool add(const PlannedCall& planned) = 0;
  /// Sees the calls that were added to their end.
  virtual bool finish() { return true; }
};

}  // namespace pa
