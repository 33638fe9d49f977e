#include "repro/check/compare.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "repro/attention/tensor_table.hpp"
#include "repro/check/limits.hpp"
#include "repro/check/sample.hpp"
#include "repro/check/scan.hpp"
#include "support/errors.hpp"
#include "support/parallel.hpp"

namespace pa {
namespace {

struct RowError {
  RowId id;
  double error;
  double limit;
  bool all_zeros;

  double ratio() const { return error == 0 ? 0 : error / limit; }
};

/// The rows that were compared in one sequence.
struct Measured {
  std::vector<RowError> values;
  std::vector<RowError> log_sums;
};

std::vector<ReferenceRow> finite_reference(const Call& call, const RowGroup& group) {
  auto rows = reference_rows(call, group);
  for (const ReferenceRow& row : rows) {
    if (std::isfinite(row.magnitude)) continue;
    throw ToolError("the inputs make the reference itself NaN at sequence {}, token {}, head {}",
                    group.sequence, row.token, row.head);
  }
  return rows;
}

bool has_own_limits(const Problem& problem) { return problem.atol || problem.rtol; }

double own_limit(const Problem& problem, double reference) {
  return problem.atol.value_or(0) + problem.rtol.value_or(0) * std::abs(reference);
}

RowError measure_values(const Call& call, int64_t sequence, const ReferenceRow& reference) {
  const Problem& problem = call.problem;
  const Tensor& output = call.tensors.at("O");
  std::vector<float> values(problem.v_size());
  decode(output.type(), row_of(output, call.sequences[sequence], reference.token, reference.head),
         values);
  RowError row{{sequence, reference.token, reference.head},
               0,
               0,
               std::ranges::count(values, 0.0F) == problem.v_size()};
  if (has_own_limits(problem)) {
    for (size_t d = 0; d < values.size(); ++d) {
      const double error = std::abs(static_cast<double>(values[d]) - reference.values[d]);
      const double limit = own_limit(problem, reference.values[d]);
      if (d == 0 || error - limit > row.error - row.limit)
        row = {row.id, error, limit, row.all_zeros};
    }
    return row;
  }
  double squares = 0;
  for (size_t d = 0; d < values.size(); ++d) {
    const double difference = static_cast<double>(values[d]) - reference.values[d];
    squares += difference * difference;
  }
  const double unavoidable = std::max(underflow_step(problem) * reference.sensitivity,
                                      subnormal_loss(output.type(), reference.values));
  const double excess = std::max(std::sqrt(squares) - unavoidable, 0.0);
  row.error = excess / std::max(reference.magnitude, 1e-30);
  row.limit = row_limit(problem, reference.peak_logit);
  return row;
}

RowError measure_log_sum(const Call& call, int64_t sequence, const ReferenceRow& reference) {
  const Tensor& output = call.tensors.at("log_sum_exp");
  float value = 0;
  decode(output.type(), row_of(output, call.sequences[sequence], reference.token, reference.head),
         {&value, 1});
  const double limit = has_own_limits(call.problem)
                           ? own_limit(call.problem, reference.log_sum_exp)
                           : log_sum_exp_limit(reference.log_sum_exp, reference.peak_logit);
  return {{sequence, reference.token, reference.head},
          std::abs(value - reference.log_sum_exp),
          limit,
          false};
}

/// The worst of a sequence's rows, or the sequence as a whole where that is nearer to its limit.
RowError worst_of(const Problem& problem, std::span<const RowError> rows) {
  RowError worst = *std::ranges::max_element(rows, {}, &RowError::ratio);
  if (has_own_limits(problem) || worst.ratio() > 1 || std::ssize(rows) < rows_for_sequence_limit)
    return worst;
  double errors = 0;
  double ratios = 0;
  for (const RowError& row : rows) {
    errors += row.error * row.error / static_cast<double>(rows.size());
    ratios += row.ratio() * row.ratio() / static_cast<double>(rows.size());
  }
  const double ratio = std::sqrt(ratios) / sequence_share;
  if (ratio > worst.ratio())
    worst = {worst.id, std::sqrt(errors), std::sqrt(errors) / ratio, false};
  return worst;
}

Failure wrong_values(const Problem& problem, const std::string& output, const RowError& row) {
  const bool is_o = output == "O";
  const char* what = is_o ? "wrong values" : "wrong log-sum-exp";
  Failure wrong =
      wrong_at(output, row.id, Mismatch::Kind::values, row.all_zeros ? "all zeros" : what);
  wrong.reason +=
      fmt::format(": {} error {:.3g}, limit {:.3g}",
                  is_o && !has_own_limits(problem) ? "relative" : "absolute", row.error, row.limit);
  wrong.mismatch->error = row.error;
  wrong.mismatch->limit = row.limit;
  return wrong;
}

/// By sequence. Beside a failure that is already certain, a row that has no reference is passed
/// over.
std::map<int64_t, Measured> measure_groups(const Call& call, const std::vector<RowGroup>& groups,
                                           bool has_failed, int threads) {
  std::vector<Measured> by_group(groups.size());
  parallel_for(std::ssize(groups), threads, [&](int64_t i) {
    for (const ReferenceRow& row :
         has_failed ? reference_rows(call, groups[i]) : finite_reference(call, groups[i])) {
      if (!std::isfinite(row.magnitude)) continue;
      by_group[i].values.push_back(measure_values(call, groups[i].sequence, row));
      if (call.problem.lse)
        by_group[i].log_sums.push_back(measure_log_sum(call, groups[i].sequence, row));
    }
  });
  std::map<int64_t, Measured> by_sequence;
  for (size_t i = 0; i < groups.size(); ++i) {
    if (by_group[i].values.empty()) continue;
    Measured& all = by_sequence[groups[i].sequence];
    std::ranges::copy(by_group[i].values, std::back_inserter(all.values));
    std::ranges::copy(by_group[i].log_sums, std::back_inserter(all.log_sums));
  }
  return by_sequence;
}

/// Gathers what is wrong with a call. The first failure is the call's, and the first of a sequence
/// is that sequence's.
class Findings {
 public:
  explicit Findings(const Problem& problem) : problem_(problem) {}

  void add(const Scan& scan) {
    if (!failure_) failure_ = scan.failure();
    for (const int64_t sequence : scan.unwritten.sequences)
      kinds_.emplace(sequence, Mismatch::Kind::unwritten);
    for (const int64_t sequence : scan.not_finite.sequences)
      kinds_.emplace(sequence, Mismatch::Kind::nan);
  }

  void add(const std::string& output, const RowError& row) {
    if (!nearest_ || row.ratio() > nearest_->ratio()) nearest_ = row;
    if (row.ratio() <= 1) return;
    kinds_.emplace(row.id.sequence, Mismatch::Kind::values);
    if (!failure_) failure_ = wrong_values(problem_, output, row);
  }

  Judgement judgement(Checked checked) const {
    if (nearest_) {
      checked.error = nearest_->error;
      checked.limit = nearest_->limit;
    }
    Judgement whole{failure_, checked};
    for (const auto& [sequence, kind] : kinds_) {
      Mismatch& mismatch = *whole.failure->mismatch;
      if (kind == Mismatch::Kind::unwritten) mismatch.unwritten_sequences.push_back(sequence);
      if (kind == Mismatch::Kind::nan) mismatch.nan_sequences.push_back(sequence);
      if (kind == Mismatch::Kind::values) mismatch.wrong_sequences.push_back(sequence);
    }
    return whole;
  }

 private:
  const Problem& problem_;
  std::optional<Failure> failure_;
  std::optional<RowError> nearest_;
  std::map<int64_t, Mismatch::Kind> kinds_;  ///< By sequence.
};

}  // namespace

Judgement judge_output(const Call& call, CheckLevel level, uint32_t earlier_crc, int threads) {
  const Scan scan = scan_rows(call, "O", earlier_crc);
  for (const std::string& output : outputs_of(call.problem)) {
    if (auto failure = find_foreign_writes(call, output))
      return {std::move(failure), {.of_rows = scan.rows, .output_crc32 = scan.crc}};
  }
  const std::optional<Failure> certain = scan.failure();
  if (certain) {
    // A kernel is not at fault for NaN that was in the tensors it was given.
    const Mismatch& at = *certain->mismatch;
    finite_reference(call, {*at.sequence, *at.head / call.problem.gqa(), {*at.token}});
  }
  auto groups = level == CheckLevel::full ? all_rows(call) : sampled_rows(call);
  std::erase_if(groups, [&](const RowGroup& group) { return scan.has_failed(group.sequence); });
  const auto measured = measure_groups(call, groups, certain.has_value(), threads);

  Checked checked{.of_rows = scan.rows, .output_crc32 = scan.crc};
  Findings findings(call.problem);
  findings.add(scan);
  for (const auto& [sequence, rows] : measured) {
    checked.rows += std::ssize(rows.values);
    findings.add("O", worst_of(call.problem, rows.values));
  }
  if (!call.problem.lse) return findings.judgement(checked);

  const Scan log_sums = scan_rows(call, "log_sum_exp", scan.crc);
  checked.output_crc32 = log_sums.crc;
  findings.add(log_sums);
  for (const auto& [sequence, rows] : measured) {
    if (log_sums.has_failed(sequence)) continue;
    findings.add("log_sum_exp", *std::ranges::max_element(rows.log_sums, {}, &RowError::ratio));
  }
  return findings.judgement(checked);
}

Tensors reference_outputs(const Call& call, int threads) {
  Tensors outputs;
  for (const std::string& name : outputs_of(call.problem)) {
    outputs[name] =
        make_tensor(name, Buffer::Role::output, dense(Element::fp32, call.tensors.at(name).shape));
  }
  const auto groups = all_rows(call);
  parallel_for(std::ssize(groups), threads, [&](int64_t i) {
    for (const ReferenceRow& row : reference_rows(call, groups[i])) {
      const auto store = [&](const char* name, std::span<const float> values) {
        encode(Element::fp32, values,
               row_of(outputs.at(name), call.sequences[groups[i].sequence], row.token, row.head));
      };
      const auto log_sum_exp = static_cast<float>(row.log_sum_exp);
      store("O", row.values);
      if (call.problem.lse) store("log_sum_exp", {&log_sum_exp, 1});
    }
  });
  return outputs;
}

}  // namespace pa
