// The calls of one problem on one device: inputs, placement, launches, and the check.
#pragma once

#include <map>

#include "repro/attention/inputs.hpp"
#include "repro/device/device_tensors.hpp"
#include "repro/family/call_plan.hpp"
#include "repro/run/listener.hpp"
#include "repro/run/run_options.hpp"

namespace pa {

/// Keeps references to all that it is given, and writes what it finds into `record`.
class CallRunner {
 public:
  /// `c` says where tensors go and what to keep; what is computed is the problem of `inputs`.
  CallRunner(const Case& c, Inputs& inputs, Device& device, Record& record, RunListener& listener,
             const RunOptions& options)
      : case_(c),
        inputs_(inputs),
        device_(device),
        record_(record),
        listener_(listener),
        options_(options) {}

  /// False when the call gave a finding.
  bool run(int64_t number, const Kernel& kernel, const CallPlan& plan);

 private:
  struct Prepared {
    int64_t number;
    const CallPlan& plan;
    Call call;
    Tensors taken;  ///< Those that the launches take.
    ModuleId module = 0;
  };

  ModuleId module_of(const Kernel& kernel);
  void place(const Tensors& tensors, const Kernel& kernel);
  Launch with_addresses(const PlannedLaunch& planned, const Tensors& tensors) const;
  LaunchResult launch(const Prepared& prepared, SimOptions options);
  void fetch_outputs(const Prepared& prepared);
  std::optional<Failure> judge(const Prepared& prepared);
  void explain(const Prepared& prepared);
  void dump(const Call& call, bool has_output);

  const Case& case_;
  Inputs& inputs_;
  Device& device_;
  Record& record_;
  RunListener& listener_;
  const RunOptions& options_;

  std::map<const Binary*, ModuleId> modules_;
  std::optional<DeviceTensors> on_device_;
  Bytes first_output_;  ///< For `--same-inputs`.
};

}  // namespace pa
