#include "sweep/triage/reach.hpp"

#include <numeric>

#include "support/bytes.hpp"

namespace pa::sweep {
namespace {

constexpr int64_t most_slack = GiB;

Case guarding(Case c, const std::string& tensor, int64_t slack) {
  c.guard = {tensor};
  c.slack = slack;
  return c;
}

/// The bytes between the tensor and its guard.
int64_t room_in(const Record& record, const std::string& tensor) {
  const auto spot = record.blind_spots.find(tensor);
  return record.c.slack + (spot == record.blind_spots.end() ? 0 : spot->second);
}

void name_tensor(Prober& prober, const Record& crash, Reach& reach) {
  const Verdict unguarded = prober.run(guarding(crash.c, "none", 0)).verdict();
  reach.is_wild = unguarded == Verdict::crash;
  if (reach.is_wild) return;
  for (const std::string& tensor : crash.tensors) {
    if (!prober.still_fails(guarding(crash.c, tensor, crash.c.slack))) continue;
    if (reach.buffer.empty()) {
      reach.buffer = tensor;
    } else {
      reach.also.push_back(tensor);
    }
  }
}

void bisect_slack(Prober& prober, const Case& c, Reach& reach) {
  std::optional<int64_t> too_little;
  std::optional<int64_t> enough;
  int64_t least = 0;
  int64_t most = 0;
  for (int64_t slack = c.slack; slack <= most_slack;) {
    const Result& result = prober.run(guarding(c, reach.buffer, slack));
    const int64_t room = room_in(result.record(), reach.buffer);
    if (prober.is_same_fault(result)) {
      too_little = enough ? std::min(room, *enough - 1) : room;
      least = room + 1;
    } else if (too_little &&
               (result.verdict() == Verdict::ok || result.verdict() == Verdict::wrong)) {
      enough = slack;  // A stray write that no longer faults may still be seen to clobber.
      most = room;
    } else {
      break;  // Another fault has taken over, or this guard alone gives none.
    }
    if (enough == *too_little + 1) break;
    slack = enough ? std::midpoint(*too_little, *enough) : std::max<int64_t>(64, *too_little * 8);
  }
  if (least > most) return;
  reach.least = least;
  reach.most = most;
}

}  // namespace

Reach measure_reach(Prober& prober, const Record& crash) {
  Reach reach{crash.fault->buffer};
  if (reach.buffer.empty()) name_tensor(prober, crash, reach);
  if (reach.buffer.empty()) return reach;

  // The simulator guards both sides of a tensor, and slack goes on the side that the placement
  // names.
  Case c = crash.c;
  if (crash.fault->past_end) c.placement = Placement::guard_end;
  if (crash.fault->before_start) c.placement = Placement::guard_start;
  bisect_slack(prober, c, reach);
  if (reach.most > 0 || crash.fault->past_end || crash.fault->before_start) {
    reach.side = c.placement == Placement::guard_end ? Signature::Side::past_end
                                                     : Signature::Side::before_start;
  }
  return reach;
}

}  // namespace pa::sweep
