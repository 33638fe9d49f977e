// The runner takes a case through these steps, and writes what it learns into the record as it
// goes, so that a run that stops early still says which kernel and device it had.
//
// The case's source gives the chips that it can serve, and a device is opened for one of them. The
// source then cuts the calls into groups, and gives a file for each. The first file's kernel
// resolves the case, once, into the Problem from which every input is made; a later kernel only has
// to take that problem too. Each call is planned just before it runs, so a fault in an early call
// is found even if a later one is beyond the kernel. A CallSink does the rest.
#include "repro/run/runner.hpp"

#include <chrono>

#include "repro/case/command.hpp"
#include "repro/case/dumped_case.hpp"
#include "repro/device/placement.hpp"
#include "repro/family/fit.hpp"
#include "repro/family/own_tensors.hpp"
#include "repro/run/device_choice.hpp"
#include "repro/run/division_of_work.hpp"
#include "repro/run/remarks.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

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
    try {
      run_calls();
    } catch (const Unsupported&) {
      if (kernel_ != nullptr) note_what_it_takes();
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
    const std::string& arch = resolver_->chip().arch;
    for (const KernelFile* file : source_->files_of(case_, arch))
      record_.binaries.push_back(file->identity_on(arch));
    groups_ = case_.mix ? std::vector<CallRange>{{0, 1}} : source_->call_groups(case_);
    take_kernel(groups_.front());
    make_inputs();
    if (options_.dry_run) return dry_run();
    if (case_.is_stress()) record_.stress.emplace();
    const std::unique_ptr<CallSink> sink =
        make_sink({case_, *inputs_, *device_, service_.get(), record_, listener_, options_});
    if (!feed(*sink) || !sink->finish()) return;
    if (!plan_) throw Unsupported("the kernel takes none of the shapes that --mix drew");
    conclude(summary_of_pass());
  }

  /// False when a call gave a finding.
  bool feed(CallSink& sink) {
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + std::chrono::duration<double>(case_.duration);
    const CallRange calls = case_.all_calls();
    bool is_last = false;
    for (int64_t number = calls.first; !is_last; ++number) {
      is_last = number + 1 == calls.end || (case_.duration > 0 && Clock::now() >= end);
      std::optional<PlannedCall> planned;
      try {
        planned = plan_if_taken(number);
      } catch (const Error&) {
        const KernelIdentity at_fault = record_.kernel;
        if (!sink.finish()) return false;
        record_.kernel = at_fault;
        throw;
      }
      if (!planned) continue;
      planned->is_last = is_last;
      if (!sink.add(*planned)) return false;
    }
    return true;
  }

  /// Nothing for a shape that `--mix` drew and the kernel does not take.
  std::optional<PlannedCall> plan_if_taken(int64_t number) {
    if (!case_.mix) {
      if (number == groups_[group_].end) take_kernel(groups_[++group_]);
      return plan(number);
    }
    const KernelIdentity last = record_.kernel;
    try {
      take_kernel({number, number + 1});
      return plan(number);
    } catch (const Unsupported& refusal) {
      if (number == 0) throw;
      std::optional<int64_t>& refused = record_.stress->refused_shapes;
      if (!refused)
        note(fmt::format("the first shape left out was that of call {}: {}", number,
                         refusal.what()));
      refused = refused.value_or(0) + 1;
      record_.kernel = last;
      return std::nullopt;
    }
  }

  void take_kernel(CallRange calls) {
    const Chip& chip = resolver_->chip();
    kernel_ = nullptr;
    const KernelFile& file = source_->file_for(case_, calls, chip.arch);
    record_.unused = source_->why_unused(file, chip.arch);
    record_.kernel = file.identity_on(chip.arch);
    log::debug("chose {} and {}", record_.kernel.name, record_.device.name);
    kernel_ = &resolver_->kernel_in(file);
    record_.kernel = kernel_->identity();
    if (file.is_container) record_.binaries = {record_.kernel};
    record_.kernel.symbol = kernel_->symbol();
    if (!case_.abi.empty()) record_.files[case_.abi] = resolver_->description_sha256();
    if (kernel_->description().is_built_in && !kernel_->limits().are_types_known) {
      record_.caution =
          "the binary does not say which types it takes, so the fault may be a wrong --dtype or "
          "--kv-dtype";
    }
    if (!case_.constants.empty())
      record_.caution = "--constants were trusted, so the fault may be a wrong value there";
    if (!case_.int64.empty())
      record_.caution = "--int64 plays a caller's mistake, so the fault need not be the kernel's";
    if (!kernel_->limits().are_known) {
      note(was_fitted_ ? "the symbol does not give the kernel's limits, so --fit guessed them from "
                         "the file's name"
                       : "the symbol does not give the kernel's limits, so the flags were trusted");
    }
    identity_ = record_.kernel;
    unused_ = record_.unused;
    planned_batch_.clear();
    if (inputs_) require_support(inputs_->problem(), *kernel_, chip, calls);
  }

  void make_inputs() {
    Problem problem = resolve(case_, *kernel_, resolver_->chip(), groups_.front());
    const bool has_service = record_.device.is_gpu() && wants_service(problem, options_);
    if (has_service && !options_.dry_run) service_ = ServiceKernels::load(*device_);
    const bool can_make = has_service && (service_ || options_.dry_run);
    const PoolMaker maker = can_make ? pool_maker(case_, problem, *kernel_) : PoolMaker::host;
    inputs_.emplace(std::move(problem), loaded_ ? &*loaded_ : nullptr, maker);
    for (const std::string& each : inputs_->problem().pool.notes) note(each);
    remark_on(as_resolved(case_, inputs_->problem()), record_);
  }

  /// A plan depends only on the kernel and the batch.
  PlannedCall plan(int64_t number) {
    if (Batch batch = inputs_->problem().batch(number); batch != planned_batch_) {
      record_.kernel = identity_;
      plan_ = std::make_shared<const CallPlan>(
          plan_call(inputs_->problem(), number, *kernel_, resolver_->chip()));
      planned_batch_ = std::move(batch);
    }
    PlannedCall planned{number, kernel_, identity_, unused_, plan_};
    planned.identity.symbol = plan_->launches.front().launch.symbol;
    return planned;
  }

  void dry_run() {
    const PlannedCall planned = plan(groups_.front().first);
    record_.kernel = planned.identity;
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
    note("the kernel takes " + join(kernel_->what_it_takes(), "; "));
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
  std::vector<CallRange> groups_;
  size_t group_ = 0;
  const Kernel* kernel_ = nullptr;  ///< That of the calls at hand, as are the next four.
  KernelIdentity identity_;
  std::string unused_;
  Batch planned_batch_;
  std::shared_ptr<const CallPlan> plan_;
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
