// Guesses that are the reference itself, on a call with one thing changed.
#include <numbers>
#include <set>

#include <fmt/core.h>

#include "repro/diagnosis/guesses.hpp"

namespace pa {
namespace {

/// A copy of a call that can be changed.
struct Variant {
  explicit Variant(const Evidence& evidence)
      : problem(evidence.call().problem),
        call{.problem = problem,
             .cache = evidence.call().cache,
             .sequences = {evidence.sequence()},
             .slopes = evidence.call().slopes,
             .sinks = evidence.call().sinks,
             .tensors = evidence.call().tensors},
        kv_head(evidence.failing().head / problem.gqa()) {}

  Problem problem;
  Call call;  ///< With the failing sequence alone.
  int64_t kv_head;
};

void weigh_variant(Evidence& evidence, Cause cause, const std::function<void(Variant&)>& change) {
  Variant variant(evidence);
  change(variant);
  evidence.weigh(std::move(cause), [&](int64_t token) {
    return reference_rows(variant.call,
                          {0, variant.kv_head, {token}, evidence.group_of(token).heads});
  });
}

/// Those of `count` that a wrong index most often gives in place of `own`.
std::set<int64_t> likely_mixups(int64_t own, int64_t count) {
  std::set<int64_t> others{0, own - 1, own + 1};
  std::erase_if(others, [&](int64_t other) { return other == own || other < 0 || other >= count; });
  return others;
}

void guess_wrong_logits(Evidence& evidence) {
  const Problem& problem = evidence.call().problem;
  const auto weigh = [&](const char* text, const std::function<void(Variant&)>& change) {
    weigh_variant(evidence, {"wrong-logits", text}, change);
  };
  if (problem.soft_cap > 0)
    weigh("the soft cap is ignored", [](Variant& it) { it.problem.soft_cap = 0; });
  if (problem.alibi) weigh("ALiBi is ignored", [](Variant& it) { it.call.slopes.clear(); });
  if (problem.sinks) weigh("the sinks are ignored", [](Variant& it) { it.call.sinks.clear(); });
  if (problem.softmax_scale) {
    weigh("the softmax scale is ignored for 1 / sqrt(head size)",
          [](Variant& it) { it.problem.softmax_scale.reset(); });
  }
  weigh("the softmax takes powers of 2, where it should take powers of e", [](Variant& it) {
    it.problem.softmax_scale = it.problem.logit_scale() * std::numbers::ln2;
  });
}

void guess_other_caches(Evidence& evidence) {
  const Call& call = evidence.call();
  const int64_t own_head = evidence.failing().head / call.problem.gqa();
  for (const int64_t head : likely_mixups(own_head, call.problem.num_kv_heads)) {
    weigh_variant(
        evidence,
        {"other-pages", fmt::format("K and V are those of KV head {}, not of {}", head, own_head)},
        [&](Variant& it) { it.kv_head = head; });
  }
  for (const int64_t other :
       likely_mixups(evidence.failing().sequence, std::ssize(call.sequences))) {
    const Sequence& theirs = call.sequences[other];
    if (slots_of(call, theirs) < evidence.sequence().ctx) continue;
    weigh_variant(evidence,
                  {"other-pages", fmt::format("K and V come from the pages of sequence {}", other)},
                  [&](Variant& it) { it.call.sequences[0].pages = theirs.pages; });
  }
}

}  // namespace

void guess_variants(Evidence& evidence) {
  guess_wrong_logits(evidence);
  guess_other_caches(evidence);
}

}  // namespace pa
