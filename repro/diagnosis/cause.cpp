#include "repro/diagnosis/cause.hpp"

#include <set>

#include <fmt/core.h>

#include "repro/diagnosis/guesses.hpp"

namespace pa {
namespace {

/// A row of few different values, as `--inputs halves` makes, would fit many guesses by chance.
bool tells_guesses_apart(const ReferenceRow& row) {
  constexpr size_t least_different_values = 8;
  return std::set(row.values.begin(), row.values.end()).size() >= least_different_values;
}

/// Among thousands of guesses, one will fit a few values, or rows that see little but one token.
bool can_bear_a_search(const Evidence& evidence) {
  constexpr int64_t least_values = 64;
  return evidence.has_flat_row() &&
         evidence.row_count() * evidence.call().problem.v_size() >= least_values;
}

}  // namespace

std::optional<Cause> find_cause(const Call& call, const RowId& failing) {
  Evidence evidence(call, failing);
  if (!tells_guesses_apart(evidence.failing_row().right)) return std::nullopt;
  guess_at_edges(evidence);
  guess_variants(evidence);
  guess_factor(evidence);
  if (!can_bear_a_search(evidence)) return evidence.cause();
  guess_at_ranges(evidence);
  // A row with another's mask can be just like that row, so this comes only as a last resort.
  if (!evidence.cause()) guess_other_rows(evidence);
  return evidence.cause();
}

Cause tail_leak(const Call& call, int64_t sequence) {
  const TokenSpan tail{call.sequences[sequence].ctx, slots_of(call, call.sequences[sequence])};
  return cause_in("tail-leak", tail,
                  fmt::format("the poison in {}, past the context, reaches the output, which is "
                              "right without it",
                              tokens_text(tail)));
}

}  // namespace pa
