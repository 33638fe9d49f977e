// Makes one call at a time, and judges it before the next. A call that fails is still on the
// device, so it can be run again to find out why.
#pragma once

#include "repro/run/call_launcher.hpp"
#include "repro/run/output_judge.hpp"
#include "repro/run/reruns.hpp"

namespace pa {

class CallRunner : public CallSink {
 public:
  explicit CallRunner(const RunContext& context)
      : context_(context), record_(context.record), launcher_(context) {}

  bool add(const PlannedCall& planned) override;

 private:
  /// What one run of a call came to.
  struct Attempt : WindowResult {
    bool is_judged = false;  ///< Its output was looked at.
    std::optional<Judgement> against_reference;
  };

  void choose_schedule(const Kernel& kernel, SimOptions& options);
  Attempt attempt(const PreparedCall& prepared, const SimOptions& options);
  Reruns reruns_of(const PreparedCall& prepared, const SimOptions& options);
  void weigh_race(Attempt& made, const Reruns& reruns);
  void add_details(const Call& call, const Failure& failure, const Reruns& reruns);
  std::optional<uint64_t> first_bad_byte(const Call& call, const Failure& failure);
  void look_further(const Attempt& made, const Kernel& kernel, const Reruns& reruns);
  void dump(const Call& call, bool has_output);

  RunContext context_;
  Record& record_;
  CallLauncher launcher_;
  OutputJudge judge_;
  DeviceTensors::Outputs outputs_before_;  ///< Those of the call at hand, for its reruns.
  bool has_noted_race_ = false;
};

}  // namespace pa
