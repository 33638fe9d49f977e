// add() takes one call through these steps: prepare it on the host, place it, launch and judge it,
// and put the result in the record. It may then run the call again from the same memory: to weigh a
// race between workgroups, to add details to a failure, and after the last call on sim to try more
// checks and other schedules. Of those, only a race can change the verdict.
#include "repro/run/call_runner.hpp"

#include <algorithm>
#include <utility>

#include "repro/attention/tensor_table.hpp"
#include "repro/case/dumped_case.hpp"
#include "repro/family/resolve.hpp"
#include "repro/run/call_limits.hpp"
#include "support/log.hpp"

namespace pa {
namespace {

/// Beside the call itself. Each takes a run.
constexpr int64_t most_race_outcomes = 4;

}  // namespace

bool CallRunner::add(const PlannedCall& planned) {
  const Case& c = context_.c;
  const RunOptions& options = context_.options;
  const PreparedCall prepared = prepare_call(planned, context_.inputs, options.threads);
  launcher_.place({&prepared});

  const bool dumps = !c.dump.empty();
  const bool is_simulated = record_.device.is_simulated();
  // Anywhere but on sim, the process may not live to see the call end.
  if (dumps && !is_simulated) dump(prepared.call, false);
  SimOptions sim_options = sim_options_for(c, prepared.call, planned.number, options.threads);
  if (is_simulated) choose_schedule(*planned.kernel, sim_options);
  if (is_simulated || c.poisons_tails()) outputs_before_ = launcher_.tensors().outputs();
  const Reruns reruns = reruns_of(prepared, sim_options);
  sim_options.coverage = options.coverage;
  Attempt made = attempt(prepared, sim_options);
  if (made.against_reference) add_checked(record_.checked, *made.against_reference);
  if (made.failure && made.is_judged) launcher_.confirm_pool(prepared.call, *made.failure);
  if (made.race && made.is_judged) weigh_race(made, reruns);
  if (made.failure) record_.take(*made.failure);

  const bool is_last = made.failure || planned.is_last;
  if (dumps && is_last) dump(prepared.call, made.has_ended);
  // A rerun may damage the inputs, so none but that of a race comes before another call.
  if (made.failure) add_details(prepared.call, *made.failure, reruns);
  if (is_last && is_simulated && options.explains) look_further(made, *planned.kernel, reruns);
  return !made.failure;
}

void CallRunner::choose_schedule(const Kernel& kernel, SimOptions& options) {
  options.schedule = context_.c.schedule.value_or(kernel.own_schedule());
  record_.resolved["schedule"] = name_of(options.schedule);
  const bool wants_all_checks = context_.c.sim_checks.size() == sim::all_checks.size();
  if (!wants_all_checks || kernel.own_schedule() != sim::Schedule::paced) return;
  options.checks = sim::checks_for(sim::Schedule::paced);
  record_.note_once(
      "the kernel counts on its waves keeping pace, so only --sim-checks lds-races looks for races "
      "in its LDS");
}

CallRunner::Attempt CallRunner::attempt(const PreparedCall& prepared, const SimOptions& options) {
  Attempt made{launcher_.run(options)};
  if (made.failure) return made;
  // A sample may lack the rows that workgroups race for.
  const CheckLevel asked = context_.c.check;
  const CheckLevel level = made.race && asked != CheckLevel::off ? CheckLevel::full : asked;
  judge_.remember(prepared);
  OutputVerdict verdict = judge_.judge(prepared, level, context_.options.threads);
  log::debug("call {}: checked", prepared.number);
  made.is_judged = true;
  made.failure = std::move(verdict.failure);
  made.against_reference = std::move(verdict.against_reference);
  return made;
}

Reruns CallRunner::reruns_of(const PreparedCall& prepared, const SimOptions& options) {
  return {options,
          [this](const SimOptions& changed) {
            launcher_.tensors().reset(outputs_before_);
            return launcher_.launch(changed);
          },
          [this, &prepared](const SimOptions& changed) {
            launcher_.tensors().reset(outputs_before_);
            return attempt(prepared, changed).failure;
          },
          [this, &prepared](bool are_clean) {
            context_.inputs.set_tails_clean(prepared.call, are_clean, context_.options.threads);
            launcher_.tensors().upload_changes();
          }};
}

/// A race is a fault only if one of its outcomes is: the bytes may be ones that nothing reads.
void CallRunner::weigh_race(Attempt& made, const Reruns& reruns) {
  Failure race = made.race->first;
  attribute(race, launcher_.tensors().extents());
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
  if (context_.c.check != CheckLevel::off) {
    race.reason += fmt::format("; call {} passes with each of the {} outcomes that were tried",
                               *record_.call, outcomes + 1);
  }
  record_.notes.push_back(race.reason);
}

void CallRunner::add_details(const Call& call, const Failure& failure, const Reruns& reruns) {
  const std::string symbol = record_.kernel.symbol;
  const bool is_simulated = record_.device.is_simulated();
  if (record_.mismatch) {
    if (context_.options.explains)
      record_.mismatch->cause = diagnose(call, *failure.mismatch, reruns);
    // A check that stopped the kernel has traced it already.
    const bool is_traced = failure.fault && !failure.fault->trace.empty();
    const std::optional<uint64_t> address = first_bad_byte(call, failure);
    if (is_simulated && context_.c.trace > 0 && !is_traced && address)
      trace_store(record_, *address, reruns);
  } else if (is_simulated && context_.options.explains && failure.fault &&
             (failure.fault->past_end || failure.fault->before_start)) {
    measure_reach(*record_.fault, *failure.address, reruns);
  }
  record_.kernel.symbol = symbol;
}

std::optional<uint64_t> CallRunner::first_bad_byte(const Call& call, const Failure& failure) {
  const Mismatch& at = *failure.mismatch;
  if (!at.sequence) return failure.address;
  const Tensor& output = call.tensors.at(at.buffer.empty() ? "O" : at.buffer);
  // Where the host merges the output, the kernel may not be given it. No store goes to address 0,
  // so the trace then says that none wrote the element.
  if (std::ranges::count(record_.tensors, output.buffer->name) == 0) return 0;
  const std::byte* row = row_of(output, call.sequences[*at.sequence], *at.token, *at.head);
  return launcher_.tensors().address_of(output) + (row - output.at(0)) +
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
  } else if (!context_.c.schedule) {
    try_other_schedules(record_, has_failed, reruns);
  }
  record_.kernel.symbol = symbol;
}

void CallRunner::dump(const Call& call, bool has_output) {
  Tensors tensors;
  for (const auto& [name, tensor] : reference_outputs(call, context_.options.threads))
    tensors[reference_name(name)] = tensor;
  for (const auto& [name, spec] : tensor_specs(call.problem, call.batch())) {
    if (!is_view(call.problem, name) && (has_output || !is_output(name)))
      tensors[name] = call.tensors.at(name);
  }
  Case saved = as_resolved(context_.c, call.problem);
  saved.arch = context_.device.info().chip.arch;
  saved.num_blocks = call.problem.pool.pages();
  try {
    write_dump(context_.c.dump, tensors);
    save_dumped_case(context_.c.dump, saved);
  } catch (const ToolError& error) {
    if (!is_finding(record_.verdict)) throw;
    record_.notes.emplace_back(error.what());  // The finding matters more.
  }
}

}  // namespace pa
