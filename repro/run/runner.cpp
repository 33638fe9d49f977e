#include "repro/run/runner.hpp"

#include <chrono>
#include <cmath>

#include "repro/attention/inputs.hpp"
#include "repro/check/compare.hpp"
#include "repro/family/call_plan.hpp"
#include "repro/family/resolve.hpp"
#include "repro/run/call_limits.hpp"
#include "repro/run/device_choice.hpp"
#include "repro/run/remarks.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

using Clock = std::chrono::steady_clock;

class Runner {
 public:
  Runner(Record& record, const RunOptions& options, RunListener& listener)
      : record_(record), options_(options), listener_(listener) {}

  void run() {
    prepare();
    if (options_.dry_run) {
      Call call = inputs_->outline(0);
      record_.plan = plan_text(plan_for(call));
      return conclude("dry run: nothing was launched");
    }
    for (int64_t number = 0; number < case_.calls(); ++number) {
      if (!run_call(number)) return;
    }
    const std::string calls = count_of(case_.calls(), "call");
    const auto& checked = record_.checked;
    if (!checked) return conclude(calls + " finished; the output was not checked");
    conclude(
        fmt::format("{} passed; {} of {} compared, worst error {:.2g} against a limit of {:.2g}",
                    calls, with_commas(checked->rows), count_of(checked->of_rows, "row"),
                    checked->error, checked->limit));
  }

 private:
  void prepare() {
    asked_ = record_.c;
    if (!asked_.load.empty()) asked_ = dump_.emplace(asked_.load).describe(asked_);
    Pairing pairing = pair_up(kernel_case(0), record_, !options_.dry_run);
    device_ = std::move(pairing.device);
    device_info_ =
        device_ ? device_->info() : DeviceInfo{.arch = record_.kernel.arch, .memory = 1024 * GiB};
    log::debug("chose {} and {}", record_.kernel.name, device_info_.identity.name);

    case_ = take_kernel(std::move(pairing.binary), 0);
    if (chooses_per_call()) {
      std::tie(case_.seq_lens, case_.replay, case_.decode_steps) =
          std::tie(asked_.seq_lens, asked_.replay, asked_.decode_steps);
      if (asked_.causal != Causal::automatic) case_.causal = asked_.causal;
    }
    // K and V may each take an eighth of the device, which other cells may be sharing.
    inputs_.emplace(case_,
                    InputOptions{kernel_->description().int64_tensors, device_info_.memory / 8,
                                 options_.threads, dump_ ? &*dump_ : nullptr});
    for (const std::string& each : inputs_->notes()) note(each);
    remark_on(case_, record_);
  }

  /// AITER's launcher chooses a binary for each call, by its longest query.
  bool chooses_per_call() const {
    return !asked_.aiter.empty() && asked_.path.empty() &&
           (!asked_.replay.empty() || asked_.decode_steps > 0);
  }

  /// What the kernel of this call must support.
  Case kernel_case(int64_t number) const {
    Case c = asked_;
    if (chooses_per_call())
      std::tie(c.seq_lens, c.replay, c.decode_steps) =
          std::tuple(asked_.batch(number), std::vector<Shape>(), 0);
    return c;
  }

  /// Makes `binary` the kernel from call `number` on. Returns that call's case, resolved for it.
  Case take_kernel(Binary binary, int64_t number) {
    const Case c = kernel_case(number);
    record_.kernel.symbol = kernel_.emplace(std::move(binary), c).symbol();
    is_loaded_ = false;
    limits_ = limits_of(kernel_->description(), kernel_->symbol());
    if (!limits_.symbol_tells)
      note("the symbol does not give the kernel's limits, so the flags were trusted");
    return resolve(c, limits_.supports, device_info_.arch);
  }

  CallPlan plan_for(Call& call) {
    CallPlan plan;
    try {
      plan = plan_call(call, *kernel_, limits_.supports, device_info_);
    } catch (const UsageError& error) {
      if (!case_.abi.empty()) throw;
      throw ToolError("the built-in description does not fit: {}", error.what());
    }
    record_.kernel.symbol = plan.launches.front().launch.symbol;
    check_guards(case_, plan.tensors);
    return plan;
  }

  /// False when the call gave a finding.
  bool run_call(int64_t number) {
    if (number > 0 && chooses_per_call() &&
        kernel_case(number).largest_shape().qlen != kernel_case(number - 1).largest_shape().qlen) {
      take_kernel(binary_for(kernel_case(number), device_info_.arch, record_.kernel), number);
    }
    Call call = inputs_->outline(number);
    const CallPlan plan = plan_for(call);
    inputs_->fill(call);
    log::debug("call {}: generated the inputs", number);
    place(plan);
    log::debug("call {}: placed them", number);

    // Anywhere but on sim, the process may not live to see the call end.
    if (!case_.dump.empty() && !is_simulated()) dump(call, false);
    record_.call = number;
    LaunchResult outcome = launch(call, plan, sim_options_for(call, number, options_.threads));
    log::debug("call {}: the kernel ended", number);
    const bool ended = !outcome.failure;
    const bool checks = case_.check != CheckLevel::off;
    if (ended && checks) outcome.failure = on_device_->find_clobbered();
    if (ended && (checks || case_.same_inputs || !case_.dump.empty())) {
      on_device_->fetch_outputs();
      if (plan.work_list) plan.work_list->merge(call);
    }
    const std::optional<Wrong> wrong = outcome.failure ? std::nullopt : judge(call, number);
    log::debug("call {}: checked", number);
    const bool passed = !outcome.failure && !wrong;
    if (outcome.failure) report(*outcome.failure);
    if (wrong) report(*wrong);
    if (!case_.dump.empty() && (!passed || number + 1 == case_.calls())) dump(call, ended);
    if (wrong && is_simulated()) explain(call, number, plan);
    return passed;
  }

  void place(const CallPlan& plan) {
    if (!std::exchange(is_loaded_, true)) device_->load(kernel_->binary());
    if (!on_device_) {
      on_device_.emplace(*device_, make_placer(*device_, case_, kernel_->description().alignment));
      if (case_.placement != Placement::plain && !device_->guards().both_sides) {
        note(
            "this runtime has no virtual memory API, so each guard is one page after an "
            "allocation");
      }
    }
    on_device_->place(plan.tensors);
    record_.tensors.clear();
    for (const Extent& extent : on_device_->extents()) record_.tensors.push_back(extent.name);
    record_.blind_spots.merge(on_device_->blind_spots());
  }

  LaunchResult launch(const Call& call, const CallPlan& plan, SimOptions options) {
    listener_.call_starts(record_, on_device_->extents(), time_limit(call, record_.device));
    const auto start = Clock::now();
    const double per_sequence = options.multiply_adds;
    LaunchResult outcome;
    for (const PlannedLaunch& planned : plan.launches) {
      const auto& grid = planned.launch.grid;
      const double workgroups = static_cast<double>(grid[0]) * grid[1] * grid[2];
      if (workgroups == 0 || outcome.failure) continue;
      // With fewer workgroups than sequences, each takes several.
      options.multiply_adds =
          per_sequence * std::ceil(static_cast<double>(call.sequences.size()) / workgroups);
      LaunchResult own =
          device_->launch(with_addresses(planned, plan.tensors, *on_device_), options);
      outcome.failure = std::move(own.failure);
      outcome.hints.insert(outcome.hints.end(), own.hints.begin(), own.hints.end());
    }
    record_.kernel_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    listener_.call_ended();
    return outcome;
  }

  std::optional<Wrong> judge(const Call& call, int64_t number) {
    if (case_.same_inputs) {
      const auto output = call.tensors.at("O").buffer->bytes();
      if (number > 0) return compare_bits(call, first_output_);
      first_output_.assign(output.begin(), output.end());
    }
    if (case_.check == CheckLevel::off) return std::nullopt;
    const auto [wrong, own] = judge_output(call, options_.threads);
    Checked& all = record_.checked ? *record_.checked
                                   : record_.checked.emplace(Checked{0, 0, own.error, own.limit});
    const bool nearer = own.error * all.limit > all.error * own.limit;
    all = {all.rows + own.rows, all.of_rows + own.of_rows, (nearer ? own : all).error,
           (nearer ? own : all).limit};
    return wrong;
  }

  /// Repeats a wrong call with every check that sim has, to look for the cause.
  void explain(const Call& call, int64_t number, const CallPlan& plan) {
    const SimOptions options = with_every_check(sim_options_for(call, number, options_.threads));
    try {
      on_device_->reset_outputs();
      const LaunchResult outcome = launch(call, plan, options);
      for (const std::string& hint : outcome.hints) note("likely cause: " + hint);
      if (!outcome.failure) return;
      note("likely cause: " + outcome.failure->reason);
      record_.fault = outcome.failure->fault;
    } catch (const ToolError& error) {
      log::debug("no explanation: {}", error.what());
    }
  }

  void dump(const Call& call, bool has_output) {
    Tensors tensors{{"reference", reference_tensor(call, options_.threads)}};
    for (const std::string& name : tensor_names()) {
      if (call.tensors.contains(name) && (has_output || name != "O"))
        tensors[name] = call.tensors.at(name);
    }
    try {
      write_dump(case_.dump, call.c, tensors);
    } catch (const ToolError& error) {
      if (!is_finding(record_.verdict)) throw;
      note(error.what());  // The finding matters more.
    }
  }

  void report(Failure failure) {
    attribute(failure, on_device_->extents());
    record_.verdict = failure.verdict;
    record_.reason = failure.reason;
    record_.fault = failure.fault;
    if (failure.verdict == Verdict::wrong) {
      record_.mismatch = {.kind = failure.address ? "clobbered" : "race",
                          .buffer = failure.fault.buffer,
                          .offset = failure.fault.offset};
    }
  }

  void report(const Wrong& wrong) {
    record_.verdict = Verdict::wrong;
    record_.reason = wrong.reason;
    record_.mismatch = wrong.mismatch;
  }

  void conclude(std::string reason) {
    record_.verdict = Verdict::ok;
    record_.call.reset();
    record_.reason = std::move(reason);
  }

  void note(std::string text) { record_.notes.push_back(std::move(text)); }
  bool is_simulated() const { return record_.device.is_simulated(); }

  Record& record_;
  const RunOptions& options_;
  RunListener& listener_;

  Case asked_;  ///< With what the files of `--load` say.
  Case case_;   ///< The same, resolved.
  std::optional<Dump> dump_;
  std::unique_ptr<Device> device_;
  DeviceInfo device_info_;
  std::optional<Kernel> kernel_;
  bool is_loaded_ = false;
  Limits limits_;
  std::optional<Inputs> inputs_;
  std::optional<DeviceTensors> on_device_;
  Bytes first_output_;
};

}  // namespace

Record run_case(const Case& c, const RunOptions& options, RunListener& listener) {
  Record record{.c = c};
  const auto undecided = [&](Verdict verdict, std::string reason) {
    record.verdict = verdict;
    record.reason = std::move(reason);
    record.call.reset();
  };
  try {
    Runner(record, options, listener).run();
  } catch (const UsageError&) {
    throw;
  } catch (const Unsupported& error) {
    undecided(Verdict::skip, error.what());
  } catch (const std::bad_alloc&) {
    undecided(Verdict::error, "out of memory on the host");
  } catch (const std::exception& error) {
    undecided(Verdict::error, error.what());
  }
  return record;
}

}  // namespace pa
