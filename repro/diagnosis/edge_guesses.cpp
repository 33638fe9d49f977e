// Guesses in which each row attends to a span that begins or ends in the wrong place.
#include <algorithm>

#include <fmt/core.h>

#include "repro/diagnosis/guesses.hpp"
#include "repro/diagnosis/least_squares.hpp"
#include "support/bytes.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr int64_t largest_shift = 4;
/// Past the context, each of this many lengths is tried, and then the ends of ever larger tiles.
constexpr int64_t dense_tail = 32;

/// The span that a query token attends to.
using Mask = std::function<TokenSpan(int64_t token)>;

class EdgeGuesses {
 public:
  explicit EdgeGuesses(Evidence& evidence)
      : evidence_(evidence),
        sequence_(evidence.sequence()),
        window_(evidence.call().problem.window),
        slots_(slots_of(evidence.call(), sequence_)) {}

  void weigh_all() {
    weigh_tails();
    weigh_shifts(1);
    weigh_other_masks();
    for (int64_t shift = 2; shift <= largest_shift; ++shift) weigh_shifts(shift);
    weigh_empty_tails();
    weigh_fitted_tails();
  }

 private:
  std::vector<TokenSpan> tails() const {
    const int64_t ctx = sequence_.ctx;
    std::vector<TokenSpan> spans;
    const auto add = [&](int64_t end) {
      end = std::min(end, slots_);
      if (end > (spans.empty() ? ctx : spans.back().end)) spans.push_back({ctx, end});
    };
    for (int64_t length = 1; length <= dense_tail; ++length) add(ctx + length);
    for (int64_t tile = 2 * dense_tail; tile < 2 * slots_; tile *= 2) add(round_up(ctx, tile));
    add(slots_);
    return spans;
  }

  void weigh_tails() {
    for (const TokenSpan tail : tails()) {
      evidence_.weigh(cause_in("extra-tokens", tail, gain_text(tail)), [&](int64_t token) {
        return evidence_.attending_to(token, {evidence_.visible(token), tail});
      });
    }
  }

  /// As when only V is masked, or when a masked load gives zeros and its logits are not masked.
  void weigh_empty_tails() {
    if (evidence_.row_count() < least_rows_for_factor) return;
    const auto weigh_with = [&](TokenSpan tail, const char* how, const Evidence::Prediction& part) {
      evidence_.weigh(cause_in("extra-tokens", tail, gain_text(tail) + how), [&](int64_t token) {
        return evidence_.merged({evidence_.part(token, evidence_.visible(token)), part(token)});
      });
    };
    for (const TokenSpan tail : tails()) {
      weigh_with(tail, ", with a V of zeros",
                 [&](int64_t token) { return without_values(evidence_.part(token, tail)); });
    }
    for (const int64_t tile : {16, 32, 64, 128, 256}) {
      const TokenSpan tail{sequence_.ctx, round_up(sequence_.ctx, tile)};
      if (tail.begin == tail.end) continue;
      weigh_with(tail, ", with a K and a V of zeros", [&](int64_t token) {
        return as_zeros(evidence_.part(token, evidence_.visible(token)), tail.end - tail.begin);
      });
    }
  }

  /// As when a kernel takes a tile twice, once without its mask.
  void weigh_fitted_tails() {
    const auto weigh_fitted = [&](const Mask& extra) {
      const TokenSpan own = extra(evidence_.failing().token);
      if (own.begin >= own.end) return;
      evidence_.weigh(
          cause_in("extra-tokens", own, gain_text(own)),
          [&](int64_t token) { return fitted_with(evidence_, token, extra(token)); },
          fitted_weights(evidence_, extra(0)));
    };
    for (const TokenSpan tail : tails()) weigh_fitted([&](int64_t /*token*/) { return tail; });
    for (const int64_t end : {sequence_.ctx, slots_})
      weigh_fitted([&](int64_t token) { return TokenSpan{evidence_.visible(token).end, end}; });
  }

  void weigh_shifts(int64_t size) {
    const auto shifted = [&](const char* what, int64_t begin, int64_t end, int64_t limit) {
      const Mask mask = [&](int64_t token) {
        const TokenSpan right = evidence_.visible(token);
        // An edge that the start or the end of the sequence makes is not the mask's.
        const int64_t at = sequence_.position(token);
        const int64_t first = window_ > 0 ? at - window_ + 1 : 0;
        const int64_t last = window_ > 0 && !sequence_.causal ? at + window_ : right.end;
        return TokenSpan{std::max<int64_t>(first + begin, 0), std::min(last + end, limit)};
      };
      // With few query tokens, the output may not tell the two apart.
      const bool is_like_none =
          (end > 0 && sequence_.causal && fits_as_well(mask_with(false, window_), mask)) ||
          (begin < 0 && fits_as_well(mask_with(sequence_.causal, 0), mask));
      weigh("", fmt::format("{} is {}off by {}", what, is_like_none ? "missing or " : "", size),
            mask);
    };
    const bool is_masked = sequence_.causal && sequence_.qlen > 1;
    const char* end_name = is_masked ? "the causal mask" : "the end";
    for (const int64_t shift : {size, -size}) {
      shifted(end_name, 0, shift, sequence_.ctx);
      if (shift > 0) shifted(end_name, 0, shift, slots_);
      if (window_ > 0) shifted("the window", -shift, 0, sequence_.ctx);
      if (window_ > 0) shifted("the window", -shift, shift, sequence_.ctx);
    }
  }

  Mask mask_with(bool causal, int64_t window) const {
    Sequence other = sequence_;
    other.causal = causal;
    return [=](int64_t token) { return other.visible(token, window); };
  }

  Evidence::Prediction rows_under(const Mask& mask) const {
    return [this, mask](int64_t token) {
      return evidence_.attending_to(token, pieces_of(mask(token), evidence_.visible(token)));
    };
  }

  bool fits_as_well(const Mask& rival, const Mask& mask) const {
    const auto own = evidence_.fit_of(rows_under(mask));
    const auto other = own ? evidence_.fit_of(rows_under(rival)) : std::nullopt;
    return other && !evidence_.is_clearly_nearer(*own, *other);
  }

  void weigh_other_masks() {
    if (window_ > 0) weigh("no-mask", "the window is ignored", mask_with(sequence_.causal, 0));
    if (!sequence_.causal)
      return weigh("", "a causal mask is applied, unasked", mask_with(true, window_));

    weigh("no-mask", "there is no causal mask", mask_with(false, window_));
    weigh("no-mask", "there is no mask at all",
          [&](int64_t /*token*/) { return TokenSpan{0, slots_}; });
    weigh("", "the causal mask counts from the start of the sequence, not from its end",
          [](int64_t token) { return TokenSpan{0, token + 1}; });
    weigh("", "every query token has the mask of the first",
          [&](int64_t /*token*/) { return evidence_.visible(0); });
  }

  /// With no `kind`, it follows from whether tokens are gained.
  void weigh(const std::string& kind, const std::string& mistake, const Mask& mask) {
    const int64_t token = evidence_.failing().token;
    const TokenSpan right = evidence_.visible(token);
    const TokenSpan own = mask(token);
    std::vector<TokenSpan> changed;
    std::vector<std::string> effects;
    const auto add = [&](TokenSpan tokens, bool is_gain) {
      if (tokens.begin >= tokens.end) return;
      changed.push_back(tokens);
      effects.push_back(is_gain ? gain_text(tokens)
                                : fmt::format("{} {} no weight", tokens_text(tokens),
                                              verb_for(tokens, "gets", "get")));
    };
    add({own.begin, right.begin}, true);
    add({right.end, own.end}, true);
    const bool gains = !changed.empty();
    add({right.begin, own.begin}, false);
    add({own.end, right.end}, false);
    // To lose many tokens is much like having sharper logits, unless some row is flat.
    const bool loses_many =
        !gains && !changed.empty() && changed[0].end - changed[0].begin > largest_shift;
    if (changed.empty() || (loses_many && !evidence_.has_flat_row())) return;

    Cause cause = cause_in(gains ? "extra-tokens" : "lost-tokens", changed[0],
                           fmt::format("{}: {}", mistake, join(effects, ", and ")));
    if (!kind.empty()) cause.kind = kind;
    if (changed.size() > 1) cause.tokens.reset();
    evidence_.weigh(std::move(cause), rows_under(mask));
  }

  /// The part for `right` is the long one, and is computed once for all the guesses that have it.
  static std::vector<TokenSpan> pieces_of(TokenSpan span, TokenSpan right) {
    if (span.begin > right.begin || span.end < right.end) return {span};
    return {{span.begin, right.begin}, right, {right.end, span.end}};
  }

  std::string gain_text(TokenSpan tokens) const {
    const char* where = sequence_.causal ? "after the query" : "beyond the window";
    if (tokens.end <= evidence_.visible(evidence_.failing().token).begin)
      where = "before the window";
    if (tokens.end > sequence_.ctx) where = "masked or past the context";
    if (tokens.begin >= sequence_.ctx) where = "past the context";
    return fmt::format("{}, {}, {} weight", tokens_text(tokens), where,
                       verb_for(tokens, "gets", "get"));
  }

  Evidence& evidence_;
  const Sequence& sequence_;
  int64_t window_;
  int64_t slots_;
};

}  // namespace

void guess_at_edges(Evidence& evidence) { EdgeGuesses(evidence).weigh_all(); }

}  // namespace pa
