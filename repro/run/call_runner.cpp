#include "repro/run/call_runner.hpp"

#include <chrono>
#include <cmath>

#include "repro/attention/tensor_table.hpp"
#include "repro/case/dumped_case.hpp"
#include "repro/check/compare.hpp"
#include "repro/family/own_tensors.hpp"
#include "repro/family/resolve.hpp"
#include "repro/run/call_limits.hpp"
#include "support/log.hpp"

namespace pa {
namespace {

/// The rows of both, with the error and the limit of the one that came nearer to failing.
Checked combined(const Checked& earlier, const Checked& own) {
  Checked all = own.error * earlier.limit > earlier.error * own.limit ? own : earlier;
  all.rows = earlier.rows + own.rows;
  all.of_rows = earlier.of_rows + own.of_rows;
  all.output_crc32 = own.output_crc32;
  return all;
}

}  // namespace

bool CallRunner::run(int64_t number, const Kernel& kernel, const CallPlan& plan) {
  Prepared prepared{number, plan, inputs_.outline(number)};
  prepared.taken = add_own_tensors(plan, prepared.call);
  check_guards(case_.guard, prepared.taken);
  inputs_.fill(prepared.call);
  log::debug("call {}: generated the inputs", number);
  prepared.module = module_of(kernel);
  place(prepared.taken, kernel);
  log::debug("call {}: placed them", number);

  const bool dumps = !case_.dump.empty();
  const bool is_simulated = record_.device.is_simulated();
  // Anywhere but on sim, the process may not live to see the call end.
  if (dumps && !is_simulated) dump(prepared.call, false);
  record_.call = number;
  SimOptions sim_options = sim_options_for(case_, prepared.call, number, options_.threads);
  sim_options.coverage = options_.coverage;
  std::optional<Failure> failure = launch(prepared, sim_options).failure;
  log::debug("call {}: the kernel ended", number);

  const bool ended = !failure;
  const bool checks = case_.check != CheckLevel::off;
  if (ended && checks) failure = on_device_->find_clobbered();
  if (ended && (checks || case_.same_inputs || dumps)) fetch_outputs(prepared);
  const bool is_judged = !failure;
  if (is_judged) failure = judge(prepared);
  log::debug("call {}: checked", number);

  if (failure) {
    attribute(*failure, on_device_->extents());
    record_.take(*failure);
  }
  if (dumps && (failure || number + 1 == case_.calls())) dump(prepared.call, ended);
  if (failure && is_judged && is_simulated && options_.explains) explain(prepared);
  return !failure;
}

ModuleId CallRunner::module_of(const Kernel& kernel) {
  const Binary* binary = &kernel.binary();
  if (!modules_.contains(binary)) modules_.emplace(binary, device_.load(*binary));
  return modules_.at(binary);
}

void CallRunner::place(const Tensors& tensors, const Kernel& kernel) {
  if (!on_device_) {
    const PlacementRequest request{
        .placement = case_.placement,
        .guard = case_.guard,
        .slack = static_cast<uint64_t>(case_.slack),
        .straddle = case_.straddle,
        .alignment = static_cast<uint64_t>(kernel.description().alignment)};
    on_device_.emplace(device_, make_placer(device_, request));
    if (case_.placement != Placement::plain && !device_.guards().both_sides) {
      record_.notes.emplace_back(
          "this runtime has no virtual memory API, so each guard is one page after an allocation");
    }
  }
  on_device_->place(tensors);
  record_.tensors.clear();
  for (const Extent& extent : on_device_->extents()) record_.tensors.push_back(extent.name);
  record_.blind_spots.merge(on_device_->blind_spots());
}

/// A tensor that the case lacks is a null pointer.
Launch CallRunner::with_addresses(const PlannedLaunch& planned, const Tensors& tensors) const {
  Launch launch = planned.launch;
  launch.arguments.resize(planned.arguments.size);
  for (const Slot& slot : planned.arguments.slots) {
    std::ranges::copy(slot.bytes, &launch.arguments[slot.offset]);
    if (const auto found = tensors.find(slot.tensor); found != tensors.end()) {
      const uint64_t address = on_device_->address_of(found->second);
      std::memcpy(&launch.arguments[slot.offset], &address, sizeof address);
    }
  }
  return launch;
}

LaunchResult CallRunner::launch(const Prepared& prepared, SimOptions options) {
  using Clock = std::chrono::steady_clock;
  listener_.call_starts(record_, on_device_->extents(),
                        time_limit(case_.timeout, prepared.call, record_.device));
  const auto start = Clock::now();
  const double per_sequence = options.multiply_adds;
  LaunchResult all;
  for (const PlannedLaunch& planned : prepared.plan.launches) {
    const auto& grid = planned.launch.grid;
    const double workgroups = static_cast<double>(grid[0]) * grid[1] * grid[2];
    if (workgroups == 0) continue;
    // With fewer workgroups than sequences, each takes several.
    options.multiply_adds =
        per_sequence * std::ceil(static_cast<double>(prepared.call.sequences.size()) / workgroups);
    record_.kernel.symbol = planned.launch.symbol;
    listener_.launch_starts(planned.launch.symbol);
    LaunchResult own =
        device_.launch(prepared.module, with_addresses(planned, prepared.taken), options);
    if (own.coverage) {
      own.coverage->sha256 = record_.kernel.sha256;
      own.coverage->arch = record_.kernel.arch;
      add_coverage(record_.coverage, {*own.coverage});
    }
    all.failure = std::move(own.failure);
    all.hints.insert(all.hints.end(), own.hints.begin(), own.hints.end());
    if (all.failure) break;
  }
  if (!all.failure) record_.kernel.symbol = prepared.plan.launches.front().launch.symbol;
  record_.kernel_seconds += std::chrono::duration<double>(Clock::now() - start).count();
  listener_.call_ended();
  return all;
}

void CallRunner::fetch_outputs(const Prepared& prepared) {
  on_device_->fetch_outputs();
  for (const PlannedStep& planned : prepared.plan.steps) {
    if (planned.step->after_launches != nullptr) planned.step->after_launches(prepared.call);
  }
}

std::optional<Failure> CallRunner::judge(const Prepared& prepared) {
  if (case_.same_inputs) {
    if (prepared.number > 0) return compare_bits(prepared.call, first_output_);
    const auto output = prepared.call.tensors.at("O").buffer->bytes();
    first_output_.assign(output.begin(), output.end());
  }
  if (case_.check == CheckLevel::off) return std::nullopt;
  const uint32_t earlier_crc = record_.checked ? record_.checked->output_crc32 : 0;
  const Judgement judgement = judge_output(prepared.call, earlier_crc, options_.threads);
  record_.checked =
      record_.checked ? combined(*record_.checked, judgement.checked) : judgement.checked;
  return judgement.failure;
}

/// Repeats a wrong call with every check that sim has, to look for the cause.
void CallRunner::explain(const Prepared& prepared) {
  const SimOptions options =
      with_every_check(sim_options_for(case_, prepared.call, prepared.number, options_.threads));
  try {
    on_device_->reset_outputs();
    const LaunchResult result = launch(prepared, options);
    for (const std::string& hint : result.hints) record_.notes.push_back("likely cause: " + hint);
    if (!result.failure) return;
    record_.notes.push_back("likely cause: " + result.failure->reason);
    record_.fault = result.failure->fault;
  } catch (const ToolError& error) {
    record_.kernel.symbol = prepared.plan.launches.front().launch.symbol;
    log::debug("no explanation: {}", error.what());
  }
}

void CallRunner::dump(const Call& call, bool has_output) {
  Tensors tensors{{"reference", reference_tensor(call, options_.threads)}};
  for (const std::string& name : tensor_names()) {
    if (call.tensors.contains(name) && (has_output || name != "O"))
      tensors[name] = call.tensors.at(name);
  }
  Case saved = as_resolved(case_, call.problem);
  saved.arch = device_.info().chip.arch;
  saved.num_blocks = call.problem.pool.pages();
  try {
    write_dump(case_.dump, tensors);
    save_dumped_case(case_.dump, saved);
  } catch (const ToolError& error) {
    if (!is_finding(record_.verdict)) throw;
    record_.notes.emplace_back(error.what());  // The finding matters more.
  }
}

}  // namespace pa
