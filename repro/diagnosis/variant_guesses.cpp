// Guesses that are the reference itself, on a call with one thing changed.
#include <array>
#include <numbers>
#include <set>

#include <fmt/core.h>

#include "repro/diagnosis/guesses.hpp"

namespace pa {
namespace {

/// A copy of a call that can be changed.
struct ChangedCall {
  explicit ChangedCall(const Evidence& evidence)
      : problem(evidence.call().problem),
        call{.problem = problem,
             .cache = evidence.call().cache,
             .sequences = evidence.call().sequences,
             .slopes = evidence.call().slopes,
             .sinks = evidence.call().sinks,
             .tensors = evidence.call().tensors} {}

  Problem problem;
  Call call;
};

void weigh_variant(Evidence& evidence, Cause cause,
                   const std::function<void(ChangedCall&)>& change) {
  ChangedCall variant(evidence);
  change(variant);
  evidence.weigh(std::move(cause),
                 [&](int64_t token) { return evidence.rows_in(variant.call, token); });
}

void guess_wrong_logits(Evidence& evidence) {
  const Problem& problem = evidence.call().problem;
  const auto weigh = [&](const char* text, const std::function<void(ChangedCall&)>& change) {
    weigh_variant(evidence, {"wrong-logits", text}, change);
  };
  if (problem.soft_cap > 0)
    weigh("the soft cap is ignored", [](ChangedCall& it) { it.problem.soft_cap = 0; });
  if (problem.alibi) weigh("ALiBi is ignored", [](ChangedCall& it) { it.call.slopes.clear(); });
  if (problem.sinks) weigh("the sinks are ignored", [](ChangedCall& it) { it.call.sinks.clear(); });
  if (problem.softmax_scale) {
    weigh("the softmax scale is ignored for 1 / sqrt(head size)",
          [](ChangedCall& it) { it.problem.softmax_scale.reset(); });
  }
  weigh("the logits are about 0.69 times what they should be, as in a softmax in base 2",
        [](ChangedCall& it) {
          it.problem.softmax_scale = it.problem.logit_scale() * std::numbers::ln2;
        });
}

void guess_other_heads(Evidence& evidence) {
  const int64_t count = evidence.call().problem.num_kv_heads;
  const int64_t own = evidence.failing().head / evidence.call().problem.gqa();
  const std::array<std::function<int64_t(int64_t)>, 4> mixups{
      [](int64_t /*head*/) { return 0; }, [&](int64_t head) { return (head + 1) % count; },
      [&](int64_t head) { return (head + count - 1) % count; },
      [&](int64_t head) { return (head ^ 1) % count; }};
  for (const auto& mixup : mixups) {
    if (mixup(own) == own) continue;
    evidence.weigh(
        {"other-pages", fmt::format("K and V are those of KV head {}, not of {}", mixup(own), own)},
        [&](int64_t token) { return evidence.rows_in(evidence.call(), token, {}, mixup); });
  }
}

void guess_other_sequences(Evidence& evidence) {
  const Call& call = evidence.call();
  const int64_t own = evidence.failing().sequence;
  for (const int64_t other : std::set<int64_t>{0, own - 1, own + 1}) {
    if (other == own || other < 0 || other >= std::ssize(call.sequences)) continue;
    const Sequence& theirs = call.sequences[other];
    if (slots_of(call, theirs) < evidence.sequence().ctx) continue;
    weigh_variant(evidence,
                  {"other-pages", fmt::format("K and V come from the pages of sequence {}", other)},
                  [&](ChangedCall& it) { it.call.sequences[own].pages = theirs.pages; });
  }
}

}  // namespace

void guess_variants(Evidence& evidence) {
  guess_wrong_logits(evidence);
  guess_other_heads(evidence);
  guess_other_sequences(evidence);
}

}  // namespace pa
