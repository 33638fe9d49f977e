#include "sweep/audit/case_space.hpp"

#include <algorithm>
#include <array>

#include "repro/attention/cache_layout.hpp"
#include "repro/attention/tensor_table.hpp"
#include "repro/case/fields.hpp"
#include "repro/family/fit.hpp"
#include "repro/family/scope.hpp"
#include "support/errors.hpp"

namespace pa::sweep::audit {
namespace {

/// Decode, speculative decoding, and prefill up to more than one tile of queries.
constexpr std::array<int64_t, 11> tried_qlens{1, 2, 3, 4, 5, 6, 7, 8, 16, 33, 131};

/// In elements of Q. A longer query takes minutes and reaches nothing new.
constexpr int64_t largest_query = 600'000;

/// Its boundaries are those of every smaller power of two as well.
constexpr int64_t usual_tile = 256;
constexpr int64_t largest_tile = 8192;

}  // namespace

Batch batch_of(const Case& c) {
  return c.seq_lens.empty() ? Batch(c.bs, {c.qlen, c.ctx}) : c.seq_lens;
}

Case with_batch(Case c, const Batch& batch) {
  const bool is_even = std::ranges::count(batch, batch.front()) == std::ssize(batch);
  c.seq_lens = is_even ? Batch() : batch;
  c.bs = std::ssize(batch);
  c.ctx = batch.front().kv;
  c.qlen = batch.front().q;
  c.check = batch.size() > 2 ? CheckLevel::full : CheckLevel::sample;  // A sample has 3 or more.
  return c;
}

Batch batch_of_lengths(int64_t qlen, const std::vector<int64_t>& lengths) {
  Batch batch;
  for (const int64_t length : lengths) batch.push_back({qlen, length});
  return batch;
}

CaseSpace::CaseSpace(const Case& pins, const std::string& arch)
    : pins_(pins),
      source_(open_source(pins)),
      resolver_(std::make_unique<Resolver>(pins, *source_, nominal_chip(arch))),
      base_(fitted(std::nullopt)) {
  resolver_->resolve_all(base_);
  const int64_t own_qlen = base_.largest_shape().qlen;
  if (!admit(plain({batch_of(base_).front()}))) batch_multiple_ = std::ssize(batch_of(base_));
  qlens_ = {own_qlen};
  if (is_pinned("qlen") || is_pinned("seq-lens")) return;
  for (const int64_t qlen : tried_qlens) {
    const Batch batch{{qlen, std::max(base_.ctx, qlen)}};
    if (qlen == own_qlen || (is_pinned("ctx") && qlen > pins_.ctx)) continue;
    if (!admit(plain(batch))) refitted_[qlen] = fitted(qlen);
    const std::optional<Case> c = admit(plain(batch));
    if (c && (qlen <= 8 || qlen * c->gqa() * c->head_size <= largest_query)) qlens_.push_back(qlen);
  }
  std::ranges::sort(qlens_);
}

bool CaseSpace::is_pinned(const char* name) const { return field(name).is_given(pins_); }

Case CaseSpace::fitted(std::optional<int64_t> qlen) const {
  Case asked = pins_;
  asked.fit = true;
  if (!is_pinned("n-repeat")) asked.n_repeat = 1;
  if (qlen) field("qlen").set(asked, std::to_string(*qlen));
  Case c = fit_case(asked, *resolver_);
  c.given = pins_.given;  // So that a recipe that turns on MLA gets its sizes too.
  return c;
}

Case CaseSpace::plain(const Batch& batch) const {
  const auto own = refitted_.find(std::ranges::max(batch, {}, &SeqLen::q).q);
  return with_batch(own == refitted_.end() ? base_ : own->second, batch);
}

Case CaseSpace::example(int64_t qlen) const {
  const Case& own = refitted_.contains(qlen) ? refitted_.at(qlen) : base_;
  return admit(plain({{qlen, std::max(own.ctx, qlen)}})).value_or(own);
}

Batch CaseSpace::pinned_batch(Batch batch) const {
  if (is_pinned("seq-lens")) return pins_.seq_lens;
  const Batch asked = std::exchange(batch, {});
  const int64_t size = is_pinned("bs") ? pins_.bs : round_up(std::ssize(asked), batch_multiple_);
  for (int64_t i = 0; i < size; ++i) batch.push_back(asked[i % asked.size()]);
  for (SeqLen& sequence : batch) {
    if (is_pinned("qlen")) sequence.q = pins_.qlen;
    if (is_pinned("ctx")) sequence.kv = pins_.ctx;
  }
  return batch;
}

std::optional<Case> CaseSpace::admit(Case c) const {
  const Batch batch = pinned_batch(batch_of(c));
  if (query_tokens_in(batch) == 0) return std::nullopt;  // No host launches for that.
  c = with_batch(std::move(c), batch);
  try {
    for (const Field& each : fields()) {
      if (pins_.given[each.index()] && !each.has(trait::batch | trait::names_kernel))
        each.set(c, each.get(pins_));
    }
    validate(c);
    resolver_->resolve_all(c);
  } catch (const Error&) {
    return std::nullopt;
  }
  return c;
}

int64_t CaseSpace::tile(const Case& c) const {
  const std::optional<Expression>& described = kernel().description().kv_tile;
  if (!described) return usual_tile;
  const Problem problem = resolver_->resolve_all(c);
  const Batch batch = problem.batch(0);
  const TensorSpecs tensors = tensor_specs(problem, batch);
  const int64_t tokens = described->integer(scope_of(problem, batch, tensors, kernel(), chip()));
  if (tokens >= 1 && tokens <= largest_tile) return tokens;
  throw UsageError("{}: kv-tile is {}, outside 1 to {}", described->origin(), tokens, largest_tile);
}

std::pair<int64_t, int64_t> CaseSpace::page_stride(const Case& c) const {
  const Problem problem = resolver_->resolve_all(c);
  const int64_t elements = cache_layout(problem, Side::k).page_stride;
  return {elements, elements * size_of(problem.kv_type)};
}

CallPlan CaseSpace::first_plan(const Case& c) const {
  return plan_call(resolver_->resolve_all(c), 0, kernel(), chip());
}

bool CaseSpace::takes(const std::string& tensor) const {
  return std::ranges::count(first_plan(base_).taken, tensor) > 0;
}

std::string CaseSpace::launches(const Case& c) const {
  std::string text;
  for (const PlannedLaunch& each : first_plan(c).launches) {
    const auto& [x, y, z] = each.launch.grid;
    text += fmt::format("{} {} {} {}\n", each.launch.symbol, x, y, z);
  }
  return text;
}

std::string CaseSpace::first_symbol(const Case& c) const {
  const CallPlan plan = first_plan(c);
  return plan.launches.empty() ? "" : plan.launches.front().launch.symbol;
}

}  // namespace pa::sweep::audit
