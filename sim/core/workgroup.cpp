// A workgroup runs in rounds. In a round its waves take turns, whose length and order the schedule
// gives, until each has ended, waits at the barrier, or has used up the round. If none can go on,
// the barrier is released. Between rounds the runner looks at the clock, and at whether its work is
// still wanted. Whatever stops a wave is thrown as a Fault, and gets its place added here.
#include "sim/core/workgroup.hpp"

#include <algorithm>
#include <utility>

#include "sim/isa/gpr_index.hpp"

namespace pa::sim {
namespace {

/// The first contents of registers and memories: zeros, or SplitMix64's random bits.
class Filler {
 public:
  Filler(std::optional<u64> seed, u64 workgroup) : random_(seed.has_value()) {
    if (random_) state_ = mix(mix(*seed) + workgroup);
  }

  template <class T>
  void fill(std::span<T> items) {
    const std::span<std::byte> bytes = std::as_writable_bytes(items);
    if (!random_) return std::fill(bytes.begin(), bytes.end(), std::byte{0});
    for (size_t i = 0; i + sizeof(u64) <= bytes.size(); i += sizeof(u64)) {
      state_ += 0x9e3779b97f4a7c15;
      const u64 value = mix(state_);
      std::memcpy(&bytes[i], &value, sizeof value);
    }
  }

 private:
  static u64 mix(u64 x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }

  bool random_;
  u64 state_ = 0;
};

}  // namespace

WorkgroupRunner::WorkgroupRunner(const Launch& launch, const Options& options,
                                 std::vector<std::unique_ptr<Observer>> observers,
                                 std::function<bool()> is_abandoned)
    : options_(options),
      timing_(timing_of(options.schedule)),
      is_abandoned_(std::move(is_abandoned)),
      observers_(std::move(observers)),
      shared_{launch} {
  if (options.time_limit) time_left_.emplace(*options.time_limit);
  shared_.lds.resize(launch.lds_granted);
  for (const auto& observer : observers_) {
    shared_.observers.push_back(observer.get());
    watched_ |= observer->watches_instructions();
  }
  for (int i = 0; i < launch.waves; ++i) {
    waves_.push_back(std::make_unique<Wave>(shared_, i));
    waves_.back()->scratch.resize(size_t{launch.scratch_size} * wave_size);
  }
}

std::optional<Stop> WorkgroupRunner::run(GlobalView& view) {
  const SavedHostModes callers_modes;
  shared_.global = &view;
  host_mode_.reset();
  reset();
  try {
    wave_->mode.check();
    do {
      if (time_left_ && time_left_->has_run_out()) {
        throw Fault{Stop::Kind::deadline, "the simulation ran out of time"};
      }
    } while (run_round() && !is_abandoned_());
  } catch (const Fault& fault) {
    return locate(fault);
  }
  return std::nullopt;
}

Observed WorkgroupRunner::observed() {
  Observed all;
  for (const auto& observer : observers_) observer->report(all);
  return all;
}

/// Leaves nothing of the last workgroup that this one could see.
void WorkgroupRunner::reset() {
  const Launch& launch = shared_.launch;
  const RegisterUse& used = launch.code.registers;
  Filler filler(options_.poison_seed, shared_.global->workgroup());
  filler.fill(std::span(shared_.lds));
  for (const auto& wave : waves_) {
    const std::span<Reg> v = wave->v;
    filler.fill(v.first(used.vgpr_end));
    filler.fill(v.first(used.agpr_end).subspan(reg::first_agpr));
    filler.fill(std::span<u32>(wave->s));
    filler.fill(std::span(wave->scratch));
    launch.start(*wave, coordinates(shared_.global->workgroup(), launch.grid));
    wave->loads.reset(timing_);
  }
  instructions_ = 0;
  last_poll_ = 0;
  shared_.polled = false;
  wave_ = waves_.front().get();
  current_ = wave_->next;
  for (const auto& observer : observers_) observer->workgroup_starts(waves_);
}

/// Lets each wave run to its barrier, or for a round's length. False when all have ended.
bool WorkgroupRunner::run_round() {
  using enum Wave::State;
  const auto any = [&](Wave::State state) {
    return std::ranges::any_of(waves_, [&](const auto& wave) { return wave->state == state; });
  };
  for (u64 length = 0; length < round_length; length += timing_.turn_length) {
    if (!give_turns()) break;
  }
  if (any(running)) {
    for (const auto& observer : observers_) observer->round_ended(waves_);
    return true;
  }
  if (!any(at_barrier)) return false;

  // As on hardware, a barrier waits only for the waves that have not ended, wherever they are.
  for (const auto& wave : waves_) {
    if (wave->state == at_barrier) wave->state = running;
  }
  for (const auto& observer : observers_) observer->barrier_released();
  return true;
}

/// One for each wave that is running. False when there is none.
bool WorkgroupRunner::give_turns() {
  bool any_ran = false;
  for (size_t i = 0; i < waves_.size(); ++i) {
    Wave& wave = *waves_[timing_.last_wave_first ? waves_.size() - 1 - i : i];
    if (wave.state != Wave::State::running) continue;
    run_turn(wave);
    any_ran = true;
  }
  return any_ran;
}

void WorkgroupRunner::run_turn(Wave& wave) {
  wave_ = &wave;
  const u64 length = std::min(timing_.turn_length, options_.instruction_budget - instructions_);
  if (length == 0) {
    current_ = wave.next;
    stop_out_of_budget();
  }

  take_on_mode(wave.mode);
  const u64 end = instructions_ + length;
  if (watched_ || wave.mode.indexes_gprs()) {
    while (instructions_ < end && wave.state == Wave::State::running) step_slowly(wave);
  } else if (timing_.lds_delay > 0) {
    while (instructions_ < end && wave.state == Wave::State::running) {
      ++instructions_;
      current_ = wave.next++;
      wave.loads.execute(wave, *current_, current_->execute);
    }
  } else {
    while (instructions_ < end && wave.state == Wave::State::running) {
      ++instructions_;
      current_ = wave.next++;
      current_->execute(wave, *current_);
    }
  }
  if (wave.state == Wave::State::yielding) wave.state = Wave::State::running;
  if (std::exchange(shared_.polled, false)) last_poll_ = instructions_;
}

void WorkgroupRunner::take_on_mode(Mode mode) {
  if (std::exchange(host_mode_, mode.bits) == mode.bits) return;
  set_host_denormals(mode.f32_denormals());
  narrow_floats_saturate = mode.fp16_ovfl();
}

/// Hardware runs many workgroups at once, so one that waits for a later one need not hang there.
void WorkgroupRunner::stop_out_of_budget() const {
  const bool still_polling = last_poll_ > instructions_ / 2;
  if (still_polling && shared_.global->workgroup() + 1 < shared_.launch.workgroups) {
    unsupported("waiting for a later workgroup, which this one may be doing");
  }
  throw Fault{Stop::Kind::out_of_budget,
              fmt::format("the workgroup is still running after {} instructions", instructions_)};
}

void WorkgroupRunner::step_slowly(Wave& wave) {
  ++instructions_;
  current_ = wave.next++;
  for (const auto& observer : observers_) observer->instruction_starts(wave, *current_);
  wave.loads.execute(wave, *current_,
                     wave.mode.indexes_gprs() ? execute_indexed : current_->execute);
}

Stop WorkgroupRunner::locate(const Fault& fault) const {
  const bool past_the_code = current_ == &shared_.launch.code.instructions.back();
  Stop stop{.kind = fault.kind,
            .check = fault.check,
            .detail = fault.detail,
            .pc = current_->pc,
            .instruction = past_the_code ? "" : name_of(*current_),
            .workgroup = coordinates(shared_.global->workgroup(), shared_.launch.grid),
            .wave = wave_->index,
            .lane = fault.lane,
            .address = fault.address,
            .is_write = fault.is_write};
  for (const auto& observer : observers_) observer->describe(*wave_, stop);
  return stop;
}

}  // namespace pa::sim
