#include "repro/run/call_launcher.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "repro/run/call_limits.hpp"
#include "support/log.hpp"
#include "support/sorting.hpp"

namespace pa {
namespace {

double workgroups_in(const Launch& launch) {
  return static_cast<double>(launch.grid[0]) * launch.grid[1] * launch.grid[2];
}

PlacementRequest placement_for(const Case& c, const Kernel& kernel) {
  return {.placement = c.placement,
          .guard = c.guard,
          .slack = static_cast<uint64_t>(c.slack),
          .straddle = c.straddle,
          .alignment = static_cast<uint64_t>(kernel.description().alignment)};
}

}  // namespace

void CallLauncher::place(const Window& window) {
  const auto& [c, inputs, device, service, record, listener, options] = context_;
  window_ = window;
  point_at(*window.front(), record);
  std::vector<const Tensors*> taken;
  for (const PreparedCall* prepared : window) {
    for (const std::string& note : prepared->plan->notes) record.note_once(note);
    check_guards(c.guard, prepared->taken);
    for (const PlannedLaunch& planned : prepared->plan->launches) {
      const Binary* binary = planned.kernel.binary;
      if (!modules_.contains(binary)) modules_.emplace(binary, device.load(*binary));
    }
    if (inputs.can_fill_ahead()) inputs.stock_pool(prepared->call, options.threads);
    taken.push_back(&prepared->taken);
  }
  if (!on_device_) {
    on_device_.emplace(device, make_placer(device, placement_for(c, *window.front()->kernel)),
                       inputs.cache(), service);
    if (!c.is_serialised()) streams_ = device.open_streams(static_cast<int>(c.streams), c.graph);
  }
  on_device_->place(taken);
  log::debug("call {}: placed the inputs", window.front()->number);

  if (const std::string note = device.guard_note(); !note.empty()) record.note_once(note);
  record.tensors.clear();
  for (const Extent& extent : on_device_->extents()) record.tensors.push_back(extent.name);
  sort_unique(record.tensors);
  record.blind_spots.merge(on_device_->blind_spots());
  if (!record.stress) return;
  record.stress->calls += std::ssize(window);
  record.stress->window = {window.front()->number, window.back()->number};
}

WindowResult CallLauncher::run(const SimOptions& options) {
  const Case& c = context_.c;
  const bool checks = c.check != CheckLevel::off;
  if (checks || c.same_inputs) on_device_->start_clobber_check();
  LaunchResult launched = launch(options);
  log::debug("call {}: the kernel ended", window_.back()->number);
  const bool has_ended = !launched.failure;
  WindowResult result{std::move(launched.failure), std::move(launched.race), has_ended};
  if (has_ended && checks) result.failure = on_device_->find_clobbered();
  if (has_ended && (checks || c.same_inputs || !c.dump.empty())) fetch_outputs();
  if (result.failure) attribute(*result.failure, on_device_->extents());
  return result;
}

LaunchResult CallLauncher::launch(const SimOptions& options) {
  using Clock = std::chrono::steady_clock;
  Record& record = context_.record;
  if (streams_) prepare_streams();
  std::vector<const Call*> calls;
  for (const PreparedCall* prepared : window_) calls.push_back(&prepared->call);
  context_.listener.call_starts(record, on_device_->extents(),
                                time_limit(context_.c.timeout, calls, record.device));
  const auto start = Clock::now();
  LaunchResult result =
      streams_ ? LaunchResult{streams_->run()} : launch_in_turn(*window_.front(), options);
  record.kernel_seconds += std::chrono::duration<double>(Clock::now() - start).count();
  context_.listener.call_ended();
  return result;
}

/// A tensor that the case lacks is a null pointer.
Launch CallLauncher::with_addresses(const PlannedLaunch& planned, const Tensors& tensors) const {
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

LaunchResult CallLauncher::launch_in_turn(const PreparedCall& prepared, SimOptions options) {
  Record& record = context_.record;
  const double per_sequence = options.multiply_adds;
  LaunchResult all;
  std::string symbol = prepared.plan->launches.front().launch.symbol;
  for (const PlannedLaunch& planned : prepared.plan->launches) {
    const double workgroups = workgroups_in(planned.launch);
    if (workgroups == 0) continue;
    // With fewer workgroups than sequences, each takes several.
    options.multiply_adds =
        per_sequence * std::ceil(static_cast<double>(prepared.call.sequences.size()) / workgroups);
    // Triton masks a load by sending it out of range.
    if (planned.kernel.info->triton) options.clipped_loads = false;
    record.kernel.symbol = planned.launch.symbol;
    context_.listener.launch_starts(planned.launch.symbol);
    LaunchResult own = context_.device.launch(modules_.at(planned.kernel.binary),
                                              with_addresses(planned, prepared.taken), options);
    if (own.coverage) {
      own.coverage->sha256 = record.kernel.sha256;
      own.coverage->arch = record.kernel.arch;
      add_coverage(record.coverage, {*own.coverage});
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
  if (!all.failure) record.kernel.symbol = symbol;
  return all;
}

void CallLauncher::prepare_streams() {
  std::vector<Launches> calls;
  for (const PreparedCall* prepared : window_) {
    Launches& launches = calls.emplace_back();
    for (const PlannedLaunch& planned : prepared->plan->launches) {
      if (workgroups_in(planned.launch) == 0) continue;
      launches.emplace_back(modules_.at(planned.kernel.binary),
                            with_addresses(planned, prepared->taken));
    }
  }
  streams_->prepare(std::move(calls));
  if (context_.c.graph) context_.record.stress->graphs = streams_->graphs_captured();
}

void CallLauncher::fetch_outputs() {
  on_device_->fetch_outputs();
  for (const PreparedCall* prepared : window_) {
    for (const auto& [step, settings] : prepared->plan->steps) {
      if (step->after_launches != nullptr) step->after_launches(prepared->call, settings);
    }
  }
}

void CallLauncher::confirm_pool(const Call& call, const Failure& failure) {
  const Mismatch& mismatch = failure.mismatch.value();
  if (mismatch.kind == Mismatch::Kind::values || mismatch.kind == Mismatch::Kind::nan)
    on_device_->confirm_pages(call.sequences[mismatch.sequence.value()].pages);
}

}  // namespace pa
