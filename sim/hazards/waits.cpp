// From each load, every path is followed until a wait covers the load. On the way, the walk counts
// the later instructions in the load's queue, since s_waitcnt says how many may still be under way.
#include <fmt/format.h>

#include "sim/hazards/searches.hpp"
#include "support/text.hpp"

namespace pa::sim {
namespace {

struct WaitKind {
  Queue queue;
  const char* name;
  const char* counter;
};

constexpr WaitKind wait_kinds[] = {
    {Queue::vector_memory, "vector-load-wait", "vmcnt"},
    {Queue::lds, "lds-read-wait", "lgkmcnt"},
    {Queue::scalar_memory, "scalar-load-wait", "lgkmcnt"},
};

/// No wait can tell more later instructions from this many.
constexpr int most_later = 63;

void follow_load(Flow& flow, const Step& load, const WaitKind& kind, std::vector<Hazard>& found) {
  const Registers loaded = load.effects.writes[0];
  const auto report = [&](const Arrival& user, const char* deed, Registers registers) {
    found.push_back(make_hazard(kind.name, load, user,
                                fmt::format("{} {}, which", deed, name_of(registers)),
                                fmt::format(" loads {} earlier, before a wait on {} covers it",
                                            count_of(user.distance, "instruction"), kind.counter)));
  };
  flow.walk(load, [&](const Arrival& arrival) -> std::optional<int> {
    const Step& step = arrival.step;
    if (is_wait(step.in) && Wait(step.in).covers(kind.queue, arrival.count)) return std::nullopt;
    const bool is_behind = enters(step.in, kind.queue);
    const Registers read = overlap(step.effects.reads, loaded);
    if (read) report(arrival, "reads", read);
    if (const Registers written = overlap(step.effects.writes, loaded)) {
      const bool lands_later = is_behind && kind.queue != Queue::scalar_memory;
      if (!read && !lands_later) report(arrival, "writes", written);
      return std::nullopt;
    }
    return std::min(arrival.count + (is_behind ? 1 : 0), most_later);
  });
}

}  // namespace

void find_missing_waits(Flow& flow, std::vector<Hazard>& found) {
  for (const Step& step : flow.steps()) {
    for (const WaitKind& kind : wait_kinds) {
      if (enters(step.in, kind.queue) && step.effects.writes[0])
        follow_load(flow, step, kind, found);
    }
  }
}

}  // namespace pa::sim
