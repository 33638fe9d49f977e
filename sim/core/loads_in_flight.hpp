// The loads of one wave that have been issued and have not landed. A load reads its memory at
// issue, and its registers keep their old values until it lands.
#pragma once

#include <optional>
#include <vector>

#include "sim/core/access.hpp"
#include "sim/core/timing.hpp"
#include "sim/decode/effects.hpp"

namespace pa::sim {

class LoadsInFlight {
 public:
  /// For a wave that starts.
  void reset(const Timing& timing);

  /// Executes the wave's next instruction. A schedule that has no delays can do without this.
  void execute(Wave& wave, const Instruction& in, Handler handler) {
    if (++now_ >= next_due_) land_due_read(wave);
    if (queue_of(in) == Queue::none) {
      handler(wave, in);
    } else {
      issue(wave, in, handler);
    }
  }

  /// Takes the data of a load whose destination is the LDS.
  void send_to_lds(Wave& wave, const Instruction& in, const LocalAccess& place,
                   const std::array<Reg, 4>& data);

  /// Lands what an s_waitcnt covers.
  void await(Wave& wave, Wait wait);

  /// For a wave that ends: other waves may yet read what it sent to the LDS.
  void land_all(Wave& wave);

  /// The load in flight that will fill some of `registers`, or null.
  const Instruction* load_into(Registers registers) const;

 private:
  struct Load {
    std::array<Reg, 4> data;  ///< A scalar load's words are the lanes of the first.
    std::optional<LocalAccess> place_in_lds;
    Registers registers;
    LaneMask lanes = 0;
    const Instruction* in = nullptr;
    u64 ticket = 0;  ///< Its place among all that entered its queue.
    u64 due = 0;
  };

  /// Oldest first.
  struct Line {
    std::vector<Load> loads;
    size_t first = 0;
    size_t size = 0;
    u64 entered = 0;  ///< Stores too.

    Load& at(size_t i) { return loads[(first + i) % capacity]; }
    const Load& at(size_t i) const { return loads[(first + i) % capacity]; }
  };

  /// No counter tells more apart. One more load makes the oldest land.
  static constexpr size_t capacity = 64;
  static constexpr std::array queues{Queue::scalar_memory, Queue::lds, Queue::vector_memory};

  Line& line(Queue queue) { return lines_[static_cast<int>(queue) - 1]; }
  const Line& line(Queue queue) const { return lines_[static_cast<int>(queue) - 1]; }

  void issue(Wave& wave, const Instruction& in, Handler handler);
  Load& add(Wave& wave, const Instruction& in, Queue queue, u64 delay);
  void land_oldest(Wave& wave, Queue queue);
  void land_due_read(Wave& wave);

  Timing timing_;
  std::array<Line, queues.size()> lines_;
  u64 now_ = 0;  ///< In instructions.
  u64 next_due_ = until_waited_for;
};

}  // namespace pa::sim
