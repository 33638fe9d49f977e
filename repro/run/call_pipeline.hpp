// Keeps a GPU busy through many calls. While one window of calls is on the device, other threads
// prepare the calls after it and judge those before it. Only the thread that owns the pipeline
// touches the device and the record.
//
// Verdicts are taken in the order of the calls, so the finding is the one that CallRunner would
// give. When a launch fails, the calls before it are judged first. If the process dies before that,
// the record that it last announced says which were left, and replay.hpp runs them again.
//
// The pool must be steady, since a call is judged after later ones have changed it.
#pragma once

#include <deque>

#include "repro/run/call_launcher.hpp"
#include "repro/run/output_judge.hpp"
#include "support/task_pool.hpp"

namespace pa {

class CallPipeline : public CallSink {
 public:
  explicit CallPipeline(const RunContext& context);

  bool add(const PlannedCall& planned) override;
  bool finish() override;

 private:
  using SharedCall = std::shared_ptr<const PreparedCall>;

  struct Judging {
    SharedCall prepared;
    std::array<int64_t, 2> window;
    std::future<OutputVerdict> verdict;
  };

  std::vector<SharedCall> next_window();
  bool run_window();
  /// Takes the verdicts that are ready, and waits for more until only `most_left` are out.
  bool take_verdicts(size_t most_left);
  void report(const Judging& judged, const Failure& failure);

  RunContext context_;
  size_t window_size_;
  size_t depth_;  ///< How many more calls may wait on each side of the window.
  int threads_for_a_task_;
  CallLauncher launcher_;
  OutputJudge judge_;
  std::deque<std::future<SharedCall>> preparing_;
  std::deque<Judging> judging_;
  bool has_launched_ = false;
  bool is_device_sound_ = true;
  TaskPool tasks_;  ///< Last, so that its tasks end before what they use.
};

}  // namespace pa
