#include "repro/run/call_runner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "repro/attention/tensor_table.hpp"
#include "repro/case/dumped_case.hpp"
#include "repro/check/compare.hpp"
#include "repro/check/scan.hpp"
#include "repro/family/own_tensors.hpp"
#include "repro/family/resolve.hpp"
#include "repro/run/call_limits.hpp"
#include "support/log.hpp"

namespace pa {
namespace {

/// Beside the call itself. Each takes a run.
constexpr int64_t most_race_outcomes = 4;

/// The rows of both, with the error and the limit of the one that came nearer to failing.
Checked combined(const Checked& earlier, const Checked& own) {
  const bool is_nearer = earlier.rows == 0 || own.error * earlier.limit > earlier.error * own.limit;
  Checked all = is_nearer ? own : earlier;
  all.rows = earlier.rows + own.rows;
  all.of_rows = earlier.of_rows + own.of_rows;
  all.output_crc32 = own.output_crc32;
  return all;
}

}  // namespace

bool CallRunner::run(int64_t number, const Kernel& kernel, const CallPlan& plan) {
  Prepared prepared{number, plan, inputs_.outline(number)};
  for (const size_t index : plan.left_out) prepared.call.sequences[index].is_computed = false;
  for (const std::string& note : plan.notes) note_once(note);
  inputs_.fill(prepared.call);
  prepared.taken = add_own_tensors(plan, prepared.call);
  check_guards(case_.guard, prepared.taken);
  log::debug("call {}: generated the inputs", number);
  for (const PlannedLaunch& planned : plan.launches) load(*planned.kernel.binary);
  place(prepared.taken, kernel);
  log::debug("call {}: placed them", number);

  const bool dumps = !case_.dump.empty();
  const bool is_simulated = record_.device.is_simulated();
  // Anywhere but on sim, the process may not live to see the call end.
  if (dumps && !is_simulated) dump(prepared.call, false);
  record_.call = number;
  SimOptions sim_options = sim_options_for(case_, prepared.call, number, options_.threads);
  if (is_simulated) choose_schedule(kernel, sim_options);
  if (is_simulated || case_.poisons_tails()) prepared.first_outputs = on_device_->outputs();
  const Reruns reruns = reruns_of(prepared, sim_options);
  sim_options.coverage = options_.coverage;
  Attempt made = attempt(prepared, sim_options);
  if (made.checked)
    record_.checked = record_.checked ? combined(*record_.checked, *made.checked) : made.checked;
  if (made.race && made.is_judged) weigh_race(made, reruns);
  if (made.failure) record_.take(*made.failure);

  const bool is_last = made.failure || number + 1 == case_.calls();
  if (dumps && is_last) dump(prepared.call, made.has_ended);
  // A rerun may damage the inputs, so none but that of a race comes before another call.
  if (made.failure) add_details(prepared, *made.failure, reruns);
  if (is_last && is_simulated && options_.explains) look_further(made, kernel, reruns);
  return !made.failure;
}

void CallRunner::choose_schedule(const Kernel& kernel, SimOptions& options) {
  options.schedule = case_.schedule.value_or(kernel.own_schedule());
  record_.resolved["schedule"] = name_of(options.schedule);
  const bool wants_all_checks = case_.sim_checks.size() == sim::all_checks.size();
  if (!wants_all_checks || kernel.own_schedule() != sim::Schedule::paced) return;
  options.checks = sim::checks_for(sim::Schedule::paced);
  note_once(
      "the kernel counts on its waves keeping pace, so only --sim-checks lds-races looks for races "
      "in its LDS");
}

void CallRunner::note_once(const std::string& text) {
  if (std::ranges::count(record_.notes, text) == 0) record_.notes.push_back(text);
}

CallRunner::Attempt CallRunner::attempt(const Prepared& prepared, const SimOptions& options) {
  LaunchResult launched = launch(prepared, options);
  log::debug("call {}: the kernel ended", prepared.number);
  const bool has_ended = !launched.failure;
  Attempt made{std::move(launched.failure), std::move(launched.race), has_ended};
  const bool checks = case_.check != CheckLevel::off;
  if (has_ended && checks) made.failure = on_device_->find_clobbered();
  if (has_ended && (checks || case_.same_inputs || !case_.dump.empty())) fetch_outputs(prepared);
  if (made.failure) {
    attribute(*made.failure, on_device_->extents());
  } else {
    judge(prepared, made);
  }
  log::debug("call {}: checked", prepared.number);
  return made;
}

void CallRunner::load(const Binary& binary) {
  if (!modules_.contains(&binary)) modules_.emplace(&binary, device_.load(binary));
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
  }
  on_device_->place(tensors);
  if (const std::string note = device_.guard_note(); !note.empty()) note_once(note);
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
  std::string symbol = prepared.plan.launches.front().launch.symbol;
  for (const PlannedLaunch& planned : prepared.plan.launches) {
    const auto& grid = planned.launch.grid;
    const double workgroups = static_cast<double>(grid[0]) * grid[1] * grid[2];
    if (workgroups == 0) continue;
    // With fewer workgroups than sequences, each takes several.
    options.multiply_adds =
        per_sequence * std::ceil(static_cast<double>(prepared.call.sequences.size()) / workgroups);
    // Triton masks a load by sending it out of range.
    if (planned.kernel.info->triton) options.clipped_loads = false;
    record_.kernel.symbol = planned.launch.symbol;
    listener_.launch_starts(planned.launch.symbol);
    LaunchResult own = device_.launch(modules_.at(planned.kernel.binary),
                                      with_addresses(planned, prepared.taken), options);
    if (own.coverage) {
      own.coverage->sha256 = record_.kernel.sha256;
      own.coverage->arch = record_.kernel.arch;
      add_coverage(record_.coverage, {*own.coverage});
    }
    all.failure = std::move(own.failure);
    if (own.race && all.race) {
      all.race->other_outcomes = std::max(all.race->other_outcomes, own.race->other_outcomes);
    } else if (own.race) {
      all.race = std::move(own.race);
      symbol = planned.launch.symbol;
    }
    if (own.traced_store) all.traced_store = std::move(own.traced_store);
    all.strays.add(own.strays);
    all.hints.insert(all.hints.end(), own.hints.begin(), own.hints.end());
    if (all.failure) break;
  }
  if (!all.failure) record_.kernel.symbol = symbol;
  record_.kernel_seconds += std::chrono::duration<double>(Clock::now() - start).count();
  listener_.call_ended();
  return all;
}

void CallRunner::fetch_outputs(const Prepared& prepared) {
  on_device_->fetch_outputs();
  for (const PlannedStep& planned : prepared.plan.steps) {
    if (planned.step->after_launches != nullptr)
      planned.step->after_launches(prepared.call, planned.settings);
  }
}

void CallRunner::judge(const Prepared& prepared, Attempt& made) {
  made.is_judged = true;
  for (const std::string& name : outputs_of(prepared.call.problem)) {
    if (!case_.same_inputs || made.failure) break;
    const auto bytes = prepared.call.tensors.at(name).buffer->bytes();
    const Bytes& first = first_outputs_.try_emplace(name, bytes.begin(), bytes.end()).first->second;
    if (prepared.number > 0) made.failure = compare_bits(prepared.call, name, first);
  }
  if (case_.same_inputs && prepared.number > 0) return;
  if (case_.check == CheckLevel::off) return;
  // A sample may lack the rows that workgroups race for.
  const CheckLevel level = made.race ? CheckLevel::full : case_.check;
  const uint32_t earlier_crc = record_.checked ? record_.checked->output_crc32 : 0;
  Judgement judgement = judge_output(prepared.call, level, earlier_crc, options_.threads);
  made.failure = std::move(judgement.failure);
  made.checked = judgement.checked;
}

Reruns CallRunner::reruns_of(const Prepared& prepared, const SimOptions& options) {
  const auto from_the_start = [this, &prepared](auto run) {
    return [this, &prepared, run](const SimOptions& changed) {
      on_device_->reset(prepared.first_outputs);
      return run(changed);
    };
  };
  return {
      options, from_the_start([&](const SimOptions& changed) { return launch(prepared, changed); }),
      from_the_start([&](const SimOptions& changed) { return attempt(prepared, changed).failure; }),
      [this, &prepared](bool are_clean) {
        inputs_.set_tails_clean(prepared.call, are_clean);
        on_device_->upload_changes();
      }};
}

/// A race is a fault only if one of its outcomes is: the bytes may be ones that nothing reads.
void CallRunner::weigh_race(Attempt& made, const Reruns& reruns) {
  Failure race = made.race->first;
  attribute(race, on_device_->extents());
  race.reason = made.race->first.reason;
  if (race.fault->offset)
    race.reason += fmt::format(" to byte {} of {}", *race.fault->offset, race.fault->buffer);
  if (made.failure) {
    record_.notes.push_back("likely cause: " + race.reason);
    made.failure->fault = race.fault;
    return;
  }
  const int64_t outcomes = std::min(made.race->other_outcomes, most_race_outcomes);
  made.failure = harm_of_race(race, outcomes, reruns);
  if (made.failure || std::exchange(has_noted_race_, true)) return;
  if (case_.check != CheckLevel::off) {
    race.reason += fmt::format("; call {} passes with each of the {} outcomes that were tried",
                               *record_.call, outcomes + 1);
  }
  record_.notes.push_back(race.reason);
}

void CallRunner::add_details(const Prepared& prepared, const Failure& failure,
                             const Reruns& reruns) {
  const std::string symbol = record_.kernel.symbol;
  const bool is_simulated = record_.device.is_simulated();
  if (record_.mismatch) {
    if (options_.explains)
      record_.mismatch->cause = diagnose(prepared.call, *failure.mismatch, reruns);
    // A check that stopped the kernel has traced it already.
    const bool is_traced = failure.fault && !failure.fault->trace.empty();
    const std::optional<uint64_t> address = first_bad_byte(prepared.call, failure);
    if (is_simulated && case_.trace > 0 && !is_traced && address)
      trace_store(record_, *address, reruns);
  } else if (is_simulated && options_.explains && failure.fault &&
             (failure.fault->past_end || failure.fault->before_start)) {
    measure_reach(*record_.fault, *failure.address, reruns);
  }
  record_.kernel.symbol = symbol;
}

std::optional<uint64_t> CallRunner::first_bad_byte(const Call& call, const Failure& failure) const {
  const Mismatch& at = *failure.mismatch;
  if (!at.sequence) return failure.address;
  const Tensor& output = call.tensors.at(at.buffer.empty() ? "O" : at.buffer);
  // Where the host merges the output, the kernel may not be given it.
  if (std::ranges::count(record_.tensors, output.buffer->name) == 0) return 0;
  const std::byte* row = row_of(output, call.sequences[*at.sequence], *at.token, *at.head);
  return on_device_->address_of(output) + (row - output.at(0)) +
         at.element.value_or(0) * size_of(output.type());
}

void CallRunner::look_further(const Attempt& made, const Kernel& kernel, const Reruns& reruns) {
  using sim::Schedule;
  const bool has_failed = made.failure.has_value();
  const bool is_explained =
      made.race && record_.mismatch && record_.mismatch->kind == Mismatch::Kind::race;
  if (is_explained) return;
  const Schedule schedule = reruns.options.schedule;
  std::string symbol = record_.kernel.symbol;
  if (has_failed && (made.is_judged || schedule == Schedule::late)) {
    explain(record_, kernel.own_schedule(), reruns);
    if (made.is_judged && record_.fault) symbol = record_.kernel.symbol;  // Where the cause lies.
  }
  if (schedule != Schedule::paced) {
    if (has_failed) try_paced(record_, reruns);
  } else if (!case_.schedule) {
    try_other_schedules(record_, has_failed, reruns);
  }
  record_.kernel.symbol = symbol;
}

void CallRunner::dump(const Call& call, bool has_output) {
  Tensors tensors;
  for (const auto& [name, tensor] : reference_outputs(call, options_.threads))
    tensors[reference_name(name)] = tensor;
  for (const auto& [name, spec] : tensor_specs(call.problem, call.batch())) {
    if (!is_view(call.problem, name) && (has_output || !is_output(name)))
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
