#include "repro/run/call_pipeline.hpp"

#include <algorithm>

#include <malloc.h>

#include "repro/check/scan.hpp"
#include "repro/diagnosis/cause.hpp"
#include "support/parallel.hpp"

namespace pa {
namespace {

/// For the calls that wait on one side of the window.
constexpr double waiting_bytes = 256 * MiB;

int threads_of(const RunOptions& options) {
  return options.threads > 0 ? options.threads : available_cores();
}

size_t depth_for(const RunContext& context) {
  const double affordable = waiting_bytes / bytes_of_a_call(context.inputs.problem());
  return static_cast<size_t>(std::clamp(affordable, 1.0, 2.0 * threads_of(context.options)));
}

/// Otherwise each call's buffers go back to the system, and the next call's fault in anew.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 * MiB);
  mallopt(M_TRIM_THRESHOLD, 64 * MiB);
}

}  // namespace

CallPipeline::CallPipeline(const RunContext& context)
    : context_(context),
      window_size_(context.c.calls_in_a_window()),
      depth_(depth_for(context)),
      threads_for_a_task_(std::max(threads_of(context.options) / static_cast<int>(depth_), 1)),
      launcher_(context),
      tasks_(std::max(threads_of(context.options) - 1, 1)) {
  const auto most_held = static_cast<int64_t>(3 * window_size_ + 2 * depth_);
  require_host_memory(static_cast<double>(std::min(most_held, context.c.calls())) *
                      bytes_of_a_call(context.inputs.problem()));
  keep_freed_memory();
}

bool CallPipeline::add(const PlannedCall& planned) {
  const auto prepare = [this, planned](int threads) {
    auto prepared =
        std::make_shared<const PreparedCall>(prepare_call(planned, context_.inputs, threads));
    if (context_.service != nullptr) take_digests_ahead(prepared->taken);
    return prepared;
  };
  if (context_.inputs.can_fill_ahead()) {
    preparing_.push_back(tasks_.start([this, prepare] { return prepare(threads_for_a_task_); }));
  } else {
    preparing_.push_back(std::async(std::launch::deferred, prepare, context_.options.threads));
  }
  return preparing_.size() < window_size_ + depth_ || run_window();
}

bool CallPipeline::finish() {
  const auto is_time_up = [&] { return context_.c.duration > 0 && has_launched_; };
  while (!preparing_.empty() && !is_time_up()) {
    if (!run_window()) return false;
  }
  return take_verdicts(0);
}

std::vector<CallPipeline::SharedCall> CallPipeline::next_window() {
  std::vector<SharedCall> calls;
  for (; calls.size() < window_size_ && !preparing_.empty(); preparing_.pop_front())
    calls.push_back(preparing_.front().get());
  return calls;
}

bool CallPipeline::run_window() {
  Record& record = context_.record;
  std::vector<SharedCall> calls;
  WindowResult result;
  try {
    calls = next_window();
    Window window;
    for (const SharedCall& each : calls) window.push_back(each.get());
    launcher_.place(window);
    if (!judging_.empty())
      record.unjudged = {judging_.front().prepared->number, judging_.back().prepared->number};
    result = launcher_.run({});
  } catch (const std::exception&) {
    is_device_sound_ = false;
    if (take_verdicts(0)) throw;
    return false;
  }
  has_launched_ = true;
  if (result.failure) {
    is_device_sound_ = false;
    if (take_verdicts(0)) record.take(*result.failure);
    return false;
  }
  for (const SharedCall& each : calls) {
    judge_.remember(*each);
    judging_.push_back(
        {each, {calls.front()->number, calls.back()->number}, tasks_.start([this, each] {
           return judge_.judge(*each, context_.c.check, threads_for_a_task_);
         })});
  }
  return take_verdicts(window_size_ + depth_);
}

bool CallPipeline::take_verdicts(size_t most_left) {
  context_.record.unjudged.reset();
  for (; !judging_.empty(); judging_.pop_front()) {
    Judging& next = judging_.front();
    const bool is_ready =
        next.verdict.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (!is_ready && judging_.size() <= most_left) break;
    const OutputVerdict verdict = next.verdict.get();
    if (verdict.against_reference) add_checked(context_.record.checked, *verdict.against_reference);
    if (!verdict.failure) continue;
    report(next, *verdict.failure);
    return false;
  }
  return true;
}

void CallPipeline::report(const Judging& judged, const Failure& failure) {
  Record& record = context_.record;
  const Call& call = judged.prepared->call;
  if (is_device_sound_) launcher_.confirm_pool(call, failure);
  point_at(*judged.prepared, record);
  record.take(failure);
  if (record.stress) record.stress->window = judged.window;
  if (context_.options.explains && failure.mismatch->kind == Mismatch::Kind::values)
    record.mismatch->cause = find_cause(call, row_in(*failure.mismatch));
}

}  // namespace pa
