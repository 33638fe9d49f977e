// The runner takes a case through these steps, and writes what it learns into the record as it
// goes, so that a run that stops early still says which kernel and device it had.
//
// The case's source gives the chips that it can serve, and a device is opened for one of them. The
// first kernel resolves the case, once, into the Problem from which every input is made.
// CallPlanner then plans each call in turn, and a CallSink makes it. So a fault in an early call is
// found even if a later one is beyond the kernel.
#include "repro/run/runner.hpp"

#include <chrono>

#include "repro/case/command.hpp"
#include "repro/case/dumped_case.hpp"
#include "repro/device/placement.hpp"
#include "repro/family/fit.hpp"
#include "repro/family/own_tensors.hpp"
#include "repro/family/resolve.hpp"
#include "repro/run/call_planner.hpp"
#include "repro/run/device_choice.hpp"
#include "repro/run/division_of_work.hpp"
#include "repro/run/remarks.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// With a duration, a mix could otherwise draw for ever.
constexpr int64_t most_draws_for_a_first_call = 10'000;

class Runner {
 public:
  Runner(Record& record, const RunOptions& options, RunListener& listener)
      : record_(record),
        options_(options),
        listener_(listener),
        case_(record.c),
        was_fitted_(case_.fit) {}

  void run() {
    if (!case_.load.empty()) load();
    source_ = open_source(case_);
    if (const KernelFile* file = source_->only_file()) record_.kernel = file->identity;
    resolver_.emplace(case_, *source_, choose_device());
    if (options_.coverage && !record_.device.is_simulated()) note("--coverage works only on sim");
    if (case_.fit) fit();
    planner_.emplace(case_, *source_, *resolver_, record_, was_fitted_);
    try {
      run_calls();
    } catch (const Unsupported&) {
      if (planner_->kernel() != nullptr) note_what_it_takes();
      throw;
    }
  }

 private:
  void load() {
    case_ = case_of_dump(case_, loaded_.emplace(case_.load));
    record_.files[case_.load] = dump_sha256(case_.load, options_.threads);
  }

  /// A dry run can do without a device, unless one was asked for.
  Chip choose_device() {
    try {
      device_ = open_device(case_, *source_);
    } catch (const ToolError& error) {
      if (!options_.dry_run || case_.device.kind) throw;
      note(error.what());
      return nominal_chip(likely_arch(case_, *source_));
    }
    record_.device = device_->info().identity;
    return device_->info().chip;
  }

  void fit() {
    case_ = fit_case(case_, *resolver_);
    record_.c = case_;
    note("--fit chose: " + case_command(case_));
  }

  void run_calls() {
    make_inputs(planner_->resolve_case());
    if (case_.is_stress()) record_.stress.emplace();
    if (options_.dry_run) return dry_run();
    const std::unique_ptr<CallSink> sink =
        make_sink({case_, *inputs_, *device_, service_.get(), record_, listener_, options_});
    if (feed(*sink)) conclude(summary_of_pass());
  }

  void make_inputs(Problem problem) {
    const bool uses_service = record_.device.is_gpu() && wants_service(problem, options_);
    if (uses_service && !options_.dry_run) service_ = ServiceKernels::load(*device_);
    const PoolMaker maker = uses_service && (service_ || options_.dry_run)
                                ? pool_maker(case_, problem, *planner_->kernel())
                                : PoolMaker::host;
    inputs_.emplace(std::move(problem), loaded_ ? &*loaded_ : nullptr, maker);
    for (const std::string& each : inputs_->problem().pool.notes) note(each);
    remark_on(as_resolved(case_, inputs_->problem()), record_);
  }

  /// False when a call gave a finding. Each call waits until the next is planned, since only then
  /// is it known not to be the last.
  bool feed(CallSink& sink) {
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + std::chrono::duration<double>(case_.duration);
    PlannedCall waiting = first_call();
    for (int64_t number = waiting.number + 1; number < case_.all_calls().end; ++number) {
      if (case_.duration > 0 && Clock::now() >= end) break;
      std::optional<PlannedCall> next;
      try {
        next = planner_->plan(inputs_->problem(), number);
      } catch (const Error&) {
        const KernelIdentity at_fault = record_.kernel;
        if (!sink.add(waiting) || !sink.finish()) return false;
        record_.kernel = at_fault;
        throw;
      }
      if (next && !sink.add(std::exchange(waiting, *next))) return false;
    }
    waiting.is_last = true;
    return sink.add(waiting) && sink.finish();
  }

  PlannedCall first_call() {
    const int64_t end =
        std::min(case_.all_calls().end, case_.first_call + most_draws_for_a_first_call);
    for (int64_t number = case_.first_call; number < end; ++number) {
      if (auto planned = planner_->plan(inputs_->problem(), number)) return *planned;
    }
    throw Unsupported("the kernel takes none of the shapes that --mix drew");
  }

  void dry_run() {
    const PlannedCall planned = first_call();
    point_at(planned, record_);
    Call call = inputs_->outline(planned.number);
    check_guards(case_.guard, add_own_tensors(*planned.plan, call));
    record_.plan = plan_text(*planned.plan);
    conclude("dry run: nothing was launched");
  }

  std::string summary_of_pass() const {
    const auto& stress = record_.stress;
    std::string calls = count_of(stress ? stress->calls : case_.calls(), "call");
    if (stress && stress->refused_shapes)
      calls += fmt::format(" ({} more had a shape that the kernel does not take)",
                           with_commas(*stress->refused_shapes));
    const auto& checked = record_.checked;
    if (!checked) return calls + " finished; the output was not checked";
    return fmt::format("{} passed; {} of {} compared, worst error {:.2g} against a limit of {:.2g}",
                       calls, with_commas(checked->rows), count_of(checked->of_rows, "row"),
                       checked->error, checked->limit);
  }

  void conclude(std::string reason) {
    record_.verdict = Verdict::ok;
    record_.call.reset();
    if (record_.stress) record_.stress->window.reset();
    record_.reason = std::move(reason);
  }

  void note_what_it_takes() {
    note("the kernel takes " + join(planner_->kernel()->what_it_takes(), "; "));
    if (!was_fitted_ && case_.load.empty())
      note("--fit chooses the sizes and types that are not given");
  }

  void note(const std::string& text) { record_.note_once(text); }

  Record& record_;
  const RunOptions& options_;
  RunListener& listener_;
  Case case_;  ///< As asked for, with what `--load` and `--fit` add.
  bool was_fitted_;

  std::optional<Dump> loaded_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Device> device_;
  std::optional<Resolver> resolver_;
  std::optional<CallPlanner> planner_;
  std::unique_ptr<ServiceKernels> service_;
  std::optional<Inputs> inputs_;
};

}  // namespace

Record run_case(const Case& c, const RunOptions& options, RunListener& listener) {
  Record record{.c = c};
  try {
    Runner(record, options, listener).run();
  } catch (const UsageError&) {
    throw;
  } catch (const Unsupported& error) {
    record.give_up(Verdict::skip, error.what());
  } catch (const std::bad_alloc&) {
    record.give_up(Verdict::error, "out of memory on the host");
  } catch (const std::exception& error) {
    record.give_up(Verdict::error, error.what());
  }
  return record;
}

}  // namespace pa
