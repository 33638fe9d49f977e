#include "sweep/audit/reduction.hpp"

#include <algorithm>
#include <utility>

#include "repro/case/fields.hpp"

namespace pa::sweep::audit {
namespace {

/// Another place in the batch gets other inputs, and not every draw shows a slight fault.
constexpr int64_t more_draws = 8;
constexpr size_t most_sequences_to_thin = 6;

class Reducer {
 public:
  Reducer(Examiner& examiner, const Trail& trail, Case c)
      : examiner_(examiner), trail_(trail), c_(std::move(c)) {}

  Case run(std::optional<size_t> sequence) {
    spell_out_padding();
    isolate(sequence);
    drop_options();
    if (batch_of(c_).size() > 1) isolate(std::nullopt);  // An option may have needed the others.
    return c_;
  }

 private:
  bool attempt(const Case& wanted) {
    const std::optional<Case> c = examiner_.space().admit(wanted);
    if (!c || *c == c_ || examiner_.answer(trail_, *c) != Answer::yes) return false;
    c_ = *c;
    return true;
  }

  bool attempt(const Batch& batch) { return attempt(with_batch(c_, batch)); }

  /// Padding is sequences with no context, so one fault of both must reduce to one case.
  void spell_out_padding() {
    Case c = with_batch(c_, c_.batch(0));
    c.pad_bs = 0;
    if (c_.pad_bs > 0) attempt(c);
  }

  void isolate(std::optional<size_t> sequence) {
    const Batch batch = batch_of(c_);
    if (batch.size() == 1) return;
    const size_t suspect = sequence.value_or(batch.size() - 1);
    if (suspect >= batch.size() || !isolate_around(batch, suspect)) halve();
    thin();
  }

  bool isolate_around(const Batch& batch, size_t at) {
    Case alone = with_batch(c_, {batch[at]});
    if (attempt(alone)) return true;
    alone.n_repeat = more_draws;
    if (!trail_.symptom.is_stop() && attempt(alone)) return true;
    if (at > 0 && attempt(Batch{batch[at - 1], batch[at]})) return true;
    if (at + 1 < batch.size() && attempt(Batch{batch[at], batch[at + 1]})) return true;
    return c_.kv_splits > 1 && attempt(Batch{batch[at], std::ranges::max(batch, {}, &SeqLen::kv)});
  }

  void halve() {
    for (Batch batch = batch_of(c_); batch.size() > 1; batch = batch_of(c_)) {
      const auto middle = batch.begin() + std::ssize(batch) / 2;
      if (!attempt(Batch(batch.begin(), middle)) && !attempt(Batch(middle, batch.end()))) return;
    }
  }

  /// Takes sequences out one at a time. A batch that must be large is at least made even.
  void thin() {
    Batch batch = batch_of(c_);
    if (batch.size() > most_sequences_to_thin) {
      attempt(Batch(batch.size(), batch.front()));
      return;
    }
    for (size_t i = batch.size(); i-- > 0 && batch.size() > 1;) {
      Batch rest = batch;
      rest.erase(rest.begin() + static_cast<int64_t>(i));
      if (attempt(rest)) batch = rest;
    }
  }

  void drop_options() {
    const Case plain = examiner_.space().plain(batch_of(c_));
    if (c_ == plain || attempt(plain)) return;
    for (const Field& each : fields()) {
      if (each.has(trait::batch) || each.get(c_) == each.get(plain)) continue;
      Case c = c_;
      each.set(c, each.get(plain));
      if (each.name == "num-kv-heads") c.num_q_heads = c_.gqa() * c.num_kv_heads;
      if (each.name == "num-q-heads") c.num_q_heads = plain.gqa() * c.num_kv_heads;
      if (each.name == "n-repeat" && (c_.same_inputs || c_.poisons(Poison::registers))) continue;
      attempt(c);
    }
    narrow_poison();
  }

  void narrow_poison() {
    const std::vector<Poison> all = c_.poison;
    for (const Poison poison : all) {
      Case c = c_;
      c.poison = {poison == Poison::unused_pages ? Poison::page0 : poison};
      if (attempt(c)) return;
    }
  }

  Examiner& examiner_;
  const Trail& trail_;
  Case c_;
};

}  // namespace

Case reduce(Examiner& examiner, const Trail& trail, Case c, std::optional<size_t> sequence) {
  return Reducer(examiner, trail, std::move(c)).run(sequence);
}

}  // namespace pa::sweep::audit
