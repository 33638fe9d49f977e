#include "repro/run/replay.hpp"

#include "repro/case/command.hpp"
#include "repro/case/serialised.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

class Replay {
 public:
  Replay(Record record, const std::function<Record(const Case&)>& run)
      : record_(std::move(record)), run_(run), failing_from_(record_.c.first_call) {}

  Record result() && {
    const bool is_earlier_call = judge_what_was_left();
    if (!record_.stress || !is_finding(record_.verdict)) return std::move(record_);
    if (!record_.calls_overlapped() || is_earlier_call || window_fails()) find_command();
    return std::move(record_);
  }

 private:
  /// True when one of the calls that the worker did not live to judge is at fault.
  bool judge_what_was_left() {
    const auto unjudged = std::exchange(record_.unjudged, std::nullopt);
    if (!unjudged) return false;
    const CallRange calls{unjudged->front(), unjudged->back() + 1};
    const Record again = run_(serialised(record_.c, calls));
    if (!is_finding(again.verdict)) return false;
    adopt(again, calls);
    if (record_.stress) record_.stress->window = unjudged;
    return true;
  }

  bool window_fails() {
    const auto [first, last] = *record_.stress->window;
    const CallRange calls{first, last + 1};
    const Record again = run_(serialised(record_.c, calls));
    if (!is_decided(again.verdict)) {
      record_.notes.push_back("the window could not be replayed: " + again.reason);
      return false;
    }
    record_.stress->needs_overlap = again.verdict == Verdict::ok;
    if (again.verdict == Verdict::ok) return false;
    adopt(again, calls);
    return true;
  }

  void adopt(const Record& again, CallRange calls) {
    if (again.verdict != record_.verdict) {
      record_.notes.push_back(fmt::format("before the replay, the run ended with {} {}",
                                          record_.label(), record_.reason));
    }
    record_.verdict = again.verdict;
    record_.call = again.call;
    record_.reason = again.reason;
    record_.kernel = again.kernel;
    record_.fault = again.fault;
    record_.mismatch = again.mismatch;
    for (const std::string& note : again.notes) record_.note_once(note);
    failing_from_ = calls.first;
  }

  void find_command() {
    const int64_t call = *record_.call;
    const Case one_call = call_alone(record_.c, call);
    const Record again = run_(one_call);
    if (again.verdict == record_.verdict) {
      record_.stress->command = case_command(one_call);
      return;
    }
    record_.notes.push_back(
        fmt::format("alone, call {} is {}: the fault needs the calls before it, or comes by chance",
                    call, verdict_name(again.verdict)));
    record_.stress->command = case_command(serialised(record_.c, {failing_from_, call + 1}));
  }

  Record record_;
  const std::function<Record(const Case&)>& run_;
  int64_t failing_from_;  ///< The first call of the shortest serialised run that failed.
};

}  // namespace

bool needs_replay(const Record& record) {
  return record.unjudged || (is_finding(record.verdict) && record.stress);
}

Record replayed(Record record, const std::function<Record(const Case&)>& run) {
  return Replay(std::move(record), run).result();
}

}  // namespace pa
