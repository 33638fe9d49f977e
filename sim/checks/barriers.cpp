// A barrier that can never complete: some waves wait at it, and the rest circle for ever.
//
// A wave that ends is no such case, since hardware stops counting it. The proof is that the whole
// workgroup returns to an earlier state without touching global memory, which others could change.
// Brent's cycle search finds that with one saved state, renewed at doubling intervals.
#include <algorithm>

#include "sim/checks/observers.hpp"
#include "sim/core/fault.hpp"

namespace pa::sim {
namespace {

class BarrierCheck : public Observer {
  void workgroup_starts(Waves /*waves*/) override { rounds_ = 0; }
  void barrier_released() override { rounds_ = 0; }
  void region_accessed(const Region& /*region*/, u64 /*address*/, std::optional<int> /*lane*/,
                       Use /*use*/) override {
    rounds_ = 0;
  }

  void round_ended(Waves waves) override {
    const auto waiter = std::ranges::find(waves, Wave::State::at_barrier,
                                          [](const auto& wave) { return wave->state; });
    if (waiter == waves.end() || ++rounds_ < patience) return;
    Bytes state = state_of(waves);
    if (rounds_ > patience && state == saved_) {
      found(barrier_check,
            fmt::format("wave {} waits at the barrier at pc {:#x}, and this wave is in a loop "
                        "that can never end",
                        (*waiter)->index, ((*waiter)->next - 1)->pc));
    }
    if (std::has_single_bit(rounds_)) saved_ = std::move(state);
  }

  static Bytes state_of(Waves waves) {
    Bytes state = waves.front()->shared.lds;
    const auto append = [&](const auto& items) {
      const ByteView bytes = std::as_bytes(std::span(items));
      state.insert(state.end(), bytes.begin(), bytes.end());
    };
    for (const auto& wave : waves) {
      if (wave->state != Wave::State::running) continue;
      append(std::array<u64, 5>{u64(wave->index), wave->next->pc, wave->scc, wave->mode.bits,
                                wave->clock});
      append(wave->s);
      append(std::span(wave->v).first(reg::dpp_source));
      append(wave->scratch);
    }
    return state;
  }

  /// Rounds before the first look, which spares sound kernels the copies.
  static constexpr u64 patience = 8;
  u64 rounds_ = 0;
  Bytes saved_;
};

}  // namespace

const Check barrier_check{"barriers", "barrier", Check::Harm::hang, make<BarrierCheck>};

}  // namespace pa::sim
