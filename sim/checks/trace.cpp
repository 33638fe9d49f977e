// The last instructions of the wave that stopped or that stored one byte, and its registers.
#include <algorithm>
#include <deque>

#include "sim/checks/observers.hpp"

namespace pa::sim {
namespace {

class Tracer : public Observer {
 public:
  Tracer(int length, std::optional<u64> traced_byte) : length_(length), traced_byte_(traced_byte) {}

 private:
  bool watches_instructions() const override { return true; }

  void workgroup_starts(Waves waves) override {
    history_.assign(waves.size(), {});
    store_.reset();
  }

  void instruction_starts(const Wave& wave, const Instruction& in) override {
    auto& history = history_[wave.index];
    if (history.size() == length_) history.pop_front();
    history.push_back(&in);
  }

  void global_written(const Wave& wave, const GlobalAccess& access) override {
    if (!traced_byte_) return;
    for_lanes_in(access.lanes, [&](int lane) {
      if (*traced_byte_ - access.address[lane] >= access.size) return;
      const Instruction& in = *history_[wave.index].back();
      store_ = {.pc = in.pc,
                .instruction = name_of(in),
                .workgroup = coordinates(wave.shared.global->workgroup(), wave.shared.launch.grid),
                .wave = wave.index,
                .lane = lane};
      describe(wave, *store_);
    });
  }

  void report(Observed& observed) override { observed.traced_store = std::move(store_); }

  void describe(const Wave& wave, Stop& stop) const override {
    for (const Instruction* in : history_[wave.index]) {
      stop.trace.push_back(fmt::format("{:#x}  {:<32} {}", in->pc, name_of(*in), raw_words(*in)));
    }
    stop.trace.push_back(fmt::format("exec {:016x}  vcc {:016x}  scc {:d}  m0 {:08x}", wave.exec(),
                                     wave.pair(code::vcc), wave.scc, wave.s[code::m0]));
    constexpr int sgprs = 102;
    list("s", sgprs, "", stop, [&](int i) { return wave.s[i]; });

    const int lane = stop.lane.value_or(std::countr_zero(wave.exec()) % wave_size);
    const int vgprs = std::min<int>(wave.shared.launch.code.registers.vgpr_end, reg::first_agpr);
    list("v", vgprs, fmt::format("  (lane {})", lane), stop,
         [&](int i) { return wave.v[i][lane]; });
  }

  /// Eight registers a line, leaving out the lines that are all zeros.
  template <class Read>
  static void list(const char* file, int count, const std::string& note, Stop& stop, Read read) {
    for (int first = 0; first < count; first += 8) {
      const int end = std::min(first + 8, count);
      std::string line = fmt::format("{:<10}", fmt::format("{}[{}:{}]", file, first, end - 1));
      u32 any = 0;
      for (int i = first; i < end; ++i) {
        line += fmt::format(" {:08x}", read(i));
        any |= read(i);
      }
      if (any != 0) stop.trace.push_back(line + note);
    }
  }

  size_t length_;
  std::optional<u64> traced_byte_;
  std::optional<Stop> store_;
  std::vector<std::deque<const Instruction*>> history_;
};

}  // namespace

std::unique_ptr<Observer> make_tracer(int length, std::optional<u64> traced_byte) {
  return std::make_unique<Tracer>(length, traced_byte);
}

}  // namespace pa::sim
