// The calls of one problem on one device: inputs, placement, launches, and the check.
#pragma once

#include <map>

#include "repro/attention/inputs.hpp"
#include "repro/device/device_tensors.hpp"
#include "repro/family/call_plan.hpp"
#include "repro/run/listener.hpp"
#include "repro/run/reruns.hpp"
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
    Tensors taken;                         ///< Those that the launches take.
    DeviceTensors::Outputs first_outputs;  ///< As they were before the launch. Only for reruns.
  };

  /// What one run of a call came to.
  struct Attempt {
    std::optional<Failure> failure;
    std::optional<WorkgroupRace> race;
    bool has_ended = false;  ///< The kernel did.
    bool is_judged = false;  ///< Its output was looked at.
    std::optional<Checked> checked;
  };

  void load(const Binary& binary);
  void place(const Tensors& tensors, const Kernel& kernel);
  Launch with_addresses(const PlannedLaunch& planned, const Tensors& tensors) const;
  LaunchResult launch(const Prepared& prepared, SimOptions options);
  void choose_schedule(const Kernel& kernel, SimOptions& options);
  void note_once(const std::string& text);
  Attempt attempt(const Prepared& prepared, const SimOptions& options);
  void fetch_outputs(const Prepared& prepared);
  void judge(const Prepared& prepared, Attempt& made);
  Reruns reruns_of(const Prepared& prepared, const SimOptions& options);
  void weigh_race(Attempt& made, const Reruns& reruns);
  void add_details(const Prepared& prepared, const Failure& failure, const Reruns& reruns);
  std::optional<uint64_t> first_bad_byte(const Call& call, const Failure& failure) const;
  void look_further(const Attempt& made, const Kernel& kernel, const Reruns& reruns);
  void dump(const Call& call, bool has_output);

  const Case& case_;
  Inputs& inputs_;
  Device& device_;
  Record& record_;
  RunListener& listener_;
  const RunOptions& options_;

  std::map<const Binary*, ModuleId> modules_;
  std::optional<DeviceTensors> on_device_;
  bool has_noted_race_ = false;
  std::map<std::string, Bytes> first_outputs_;  ///< Those of call 0, for `--same-inputs`.
};

}  // namespace pa
