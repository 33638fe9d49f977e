// A fault that needs high page ids has its first page found among the boundaries, and then by
// bisection. For lengths, a few are tried first. If some pass, more are, and the gaps on each side
// of the failing window are filled in until its ends are exact. Where each sequence has a verdict
// of its own, one call tries many lengths; a stop ends the whole call, so it takes a case for each.
// Query lengths come last, and the case is then shortened to the start of its window.
#include "sweep/audit/ranging.hpp"

#include <algorithm>
#include <numeric>

namespace pa::sweep::audit {
namespace {

/// Where each sequence has its own verdict, one call tries this many lengths on each side of a
/// window.
constexpr int64_t lengths_in_a_call = 24;

class RangeSearch {
 public:
  RangeSearch(Examiner& examiner, const Trail& trail, const Case& reduced,
              const std::vector<KnownFault>& known)
      : examiner_(examiner),
        space_(examiner.space()),
        known_(known),
        fault_{trail, reduced, conditions_of(space_, reduced)},
        witness_(batch_of(reduced).back()) {}

  KnownFault run() {
    if (fault_.needs("page-ids")) find_first_page();
    // Each run of a kernel that does not end takes long, and may cost the GPU.
    if (fault_.trail.symptom.signature.verdict == Verdict::hang) return fault_;
    if (fault_.needs("batch") || !fault_.smallest.seq_lens.empty() || witness_.kv == 0)
      return fault_;
    if (fault_.tier() == Tier::ordinary) {
      find_lengths();
      find_qlens();
    }
    shorten();
    return fault_;
  }

 private:
  /// Nothing unless the kernel and the pins take this batch. `--bs` may repeat it.
  std::optional<Case> case_with(const Batch& batch) const {
    std::optional<Case> c = space_.admit(with_batch(fault_.smallest, batch));
    if (!c) return std::nullopt;
    const Batch admitted = batch_of(*c);
    return std::ranges::mismatch(batch, admitted).in1 == batch.end() ? c : std::nullopt;
  }

  Answer answer_for(const std::optional<Case>& c, std::optional<size_t> sequence = {}) {
    if (!c) return Answer::hidden;
    const Answer answer = examiner_.answer(fault_.trail, *c, sequence);
    const auto explains = [&](const KnownFault& other) {
      return other.explains(space_, {fault_.trail, *c, sequence});
    };
    return answer == Answer::yes && std::ranges::any_of(known_, explains) ? Answer::hidden : answer;
  }

  void find_first_page() {
    const auto with_page = [&](int64_t id) {
      Case c = fault_.smallest;
      c.page_ids.ids = {id};
      return c;
    };
    const auto fails_at = [&](int64_t id) {
      return answer_for(space_.admit(with_page(id))) == Answer::yes;
    };
    int64_t passes = 0;
    PageBoundary first = boundary_of_id(fault_.smallest.page_ids.ids.at(0));
    for (const PageBoundary& boundary : page_boundaries(space_, fault_.smallest)) {
      if (boundary.id > first.id) break;
      if (boundary.id == first.id || fails_at(boundary.id)) {
        first = boundary;
        break;
      }
      passes = boundary.id;
    }
    const PageBoundary round = first;
    for (int64_t id = first.id - 1; id > passes; id = std::midpoint(passes, first.id)) {
      if (fails_at(id)) {
        first = boundary_of_id(id);
      } else {
        passes = id;
      }
    }
    // Where pages do not divide the offset, the one that lies across it may be the first to fail.
    const int64_t page_bytes = space_.page_stride(fault_.smallest).second;
    if (round.bytes > 0 && first.id == round.bytes / page_bytes)
      first = {first.id, first.id * page_bytes, round.text};
    fault_.smallest = with_page(first.id);
    fault_.first_page = first;
    // More heads are one way to a large offset, and no cause.
    if (first.bytes > 0)
      std::erase_if(fault_.conditions,
                    [](const Condition& it) { return it.key == "num-kv-heads"; });
  }

  /// False when one call cannot tell of each.
  bool sample_together(const std::vector<int64_t>& lengths) {
    const std::optional<Case> c = case_with(batch_of_lengths(witness_.q, lengths));
    if (fault_.trail.symptom.is_stop() || !c || c->n_repeat > 1) return false;
    if (!examiner_.observe(*c, fault_.trail.age()).has_judged_output()) return false;
    for (size_t i = 0; i < lengths.size(); ++i) sample_.emplace(lengths[i], answer_for(c, i));
    return true;
  }

  void sample_apart(const std::vector<int64_t>& lengths) {
    std::vector<Case> cases;
    for (const int64_t length : lengths) {
      if (const auto c = case_with({{witness_.q, length}})) cases.push_back(*c);
    }
    examiner_.prefetch(cases);
    for (const int64_t length : lengths)
      sample_.emplace(length, answer_for(case_with({{witness_.q, length}})));
  }

  void find_lengths() {
    const Steps steps = steps_of(space_, fault_.smallest);
    sample_ = {{witness_.kv, Answer::yes}};
    bool is_together = sample_together(few_lengths(steps));
    if (!is_together) sample_apart(few_lengths(steps));
    const auto passes = [](const auto& entry) { return entry.second == Answer::no; };
    if (std::ranges::none_of(sample_, passes)) sample_apart({witness_.q});
    if (std::ranges::none_of(sample_, passes)) return;

    is_together = is_together && sample_together(boundary_lengths(steps));
    if (!is_together) {
      std::vector<int64_t> near{witness_.q};
      for (const int64_t step : {steps.page, 2 * steps.page, steps.tile}) {
        near.insert(near.end(),
                    {witness_.kv + step - 1, witness_.kv + step, witness_.kv + step + 1});
      }
      near.insert(near.end(), {std::max(witness_.kv - 1, witness_.q), witness_.kv + 1});
      const int64_t lowest = witness_.q + (witness_.kv - witness_.q) % steps.page;
      near.insert(near.end(), {lowest, lowest + 1});
      sample_apart(near);
    }
    for (;;) {
      fault_.lengths = range_around(witness_.kv, sample_, steps.page);
      std::vector<int64_t> untried = lengths_beside_window(is_together ? lengths_in_a_call : 1);
      // A sparse sample agrees with too short a period, until that very step is tried.
      if (const int64_t next = witness_.kv + fault_.lengths.period; !sample_.contains(next))
        untried.push_back(next);
      if (untried.empty()) return;
      if (!is_together || !sample_together(untried)) sample_apart(untried);
    }
  }

  /// Up to `most` on each side of the first window, spread over the gap to the next length tried.
  std::vector<int64_t> lengths_beside_window(int64_t most) const {
    std::vector<int64_t> lengths;
    const auto spread = [&](int64_t low, int64_t high) {
      const int64_t step = ceil_div(high - low, most + 1);
      for (int64_t length = low + step; length < high; length += step) lengths.push_back(length);
    };
    const auto [first, last] = fault_.lengths.windows[0];
    if (first > 0) spread(std::prev(sample_.find(first))->first, first);
    if (last != LengthRange::endless) spread(last, sample_.upper_bound(last)->first);
    return lengths;
  }

  void find_qlens() {
    std::map<int64_t, Case> cases;
    std::vector<Case> all;
    for (const int64_t qlen : space_.qlens()) {
      const Batch batch{{qlen, std::max(witness_.kv, qlen)}};
      const auto c = fault_.conditions.empty() && !case_with(batch)
                         ? space_.admit(space_.plain(batch))
                         : case_with(batch);
      if (!c || !fault_.lengths.contains(batch[0].kv)) continue;
      cases.emplace(qlen, *c);
      all.push_back(*c);
    }
    examiner_.prefetch(all);
    std::set<int64_t> failing{witness_.q};
    bool passes_somewhere = false;
    for (const auto& [qlen, c] : cases) {
      const Answer answer = answer_for(c);
      if (answer == Answer::yes) failing.insert(qlen);
      if (answer == Answer::no) passes_somewhere = true;
    }
    if (passes_somewhere) fault_.qlens = failing;
  }

  void shorten() {
    const int64_t first = fault_.lengths.windows[0].first;
    const int64_t length = first > 0 ? first : std::max<int64_t>(witness_.q, 17);
    if (length >= witness_.kv || fault_.tier() == Tier::poison) return;
    const std::optional<Case> c = case_with({{witness_.q, length}});
    if (answer_for(c) == Answer::yes) fault_.smallest = *c;
  }

  Examiner& examiner_;
  const CaseSpace& space_;
  const std::vector<KnownFault>& known_;
  KnownFault fault_;
  SeqLen witness_;
  LengthSample sample_;
};

}  // namespace

KnownFault measure_fault(Examiner& examiner, const Trail& trail, const Case& reduced,
                         const std::vector<KnownFault>& known) {
  return RangeSearch(examiner, trail, reduced, known).run();
}

}  // namespace pa::sweep::audit
