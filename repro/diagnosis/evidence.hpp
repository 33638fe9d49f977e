// Some rows around one that failed, and the test that a guess at the cause must pass on them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "repro/case/verdict.hpp"
#include "repro/check/row_error.hpp"

namespace pa {

/// One query token's rows: one for each head of the evidence.
using TokenRows = std::vector<ReferenceRow>;

class Evidence {
 public:
  struct Row {
    RowOutput output;
    ReferenceRow right;
    double misfit = 0;  ///< The square of its error, in limits.
    bool is_off = false;
    bool is_flat = false;  ///< It probes no token.
  };

  /// What a guess makes of a query token. Empty when it makes nothing of it.
  using Prediction = std::function<TokenRows(int64_t token)>;

  /// Keeps a reference to `call`.
  Evidence(const Call& call, const RowId& failing);

  const Call& call() const { return call_; }
  const Sequence& sequence() const { return call_.sequences[failing_.sequence]; }
  const RowId& failing() const { return failing_; }
  const Row& failing_row() const { return rows_.at(failing_.token).at(failing_.head - heads_[0]); }
  /// By query token.
  const std::map<int64_t, std::vector<Row>>& rows() const { return rows_; }
  int64_t row_count() const { return std::ssize(rows_) * std::ssize(heads_); }
  /// A probe says little of any token but its own.
  bool has_flat_row() const;
  /// The token's rows by the reference, on a call that is like this one but for some change. Each
  /// head takes the K and V of the one that `kv_head_for` gives for its own.
  TokenRows rows_in(const Call& changed, int64_t token, std::optional<TokenSpan> keys = {},
                    const std::function<int64_t(int64_t)>& kv_head_for = std::identity()) const;
  TokenSpan visible(int64_t token) const { return sequence().visible(token, call_.problem.window); }

  /// The token's rows if they attended to `keys` alone.
  const TokenRows& part(int64_t token, TokenSpan keys);
  /// The softmax over all these parts of one token's rows, and the sink.
  TokenRows merged(const std::vector<TokenRows>& parts) const;
  /// The same from the parts for these spans, of which the empty ones are passed over.
  TokenRows attending_to(int64_t token, const std::vector<TokenSpan>& spans);

  struct Fit {
    double misfit = 0;    ///< Summed over the rows.
    double residual = 0;  ///< The failing row's error.
  };

  /// Nothing unless the prediction explains the rows. `fitted` counts the numbers that it chose to
  /// suit a row.
  std::optional<Fit> fit_of(const Prediction& predict, int64_t fitted = 0) const;
  bool is_clearly_nearer(const Fit& one, const Fit& other) const;
  /// Makes `cause` the cause, if its prediction explains the rows and is clearly the nearest so
  /// far.
  void weigh(Cause cause, const Prediction& predict, int64_t fitted = 0);
  const std::optional<Cause>& cause() const { return cause_; }

 private:
  const Call& call_;
  RowId failing_;
  bool failing_log_sum_ = false;  ///< That row's values are right.
  std::vector<int64_t> heads_;
  std::map<int64_t, std::vector<Row>> rows_;
  std::map<std::array<int64_t, 3>, TokenRows> parts_;  ///< By token, and the ends of the keys.
  std::optional<Cause> cause_;
  Fit best_fit_;
};

/// With fewer rows, a factor that differs from row to row could pass for another.
constexpr int64_t least_rows_for_factor = 4;

/// A part that keeps its weight, and adds nothing to the output.
TokenRows without_values(TokenRows part);
/// A part of `count` tokens whose K and V are zeros.
TokenRows as_zeros(TokenRows part, int64_t count);

/// The tokens that the sequence's pages have room for.
int64_t slots_of(const Call& call, const Sequence& sequence);

/// "token 5", "tokens 241 to 255".
std::string tokens_text(TokenSpan tokens);
/// "gets" or "get", to follow tokens_text().
std::string verb_for(TokenSpan tokens, const char* singular, const char* plural);
Cause cause_in(std::string kind, TokenSpan tokens, std::string text);

}  // namespace pa
