// The cheap tests come first. A scan of every row finds those that are unwritten or not finite. Of
// the other sequences, all rows or a sample are then compared with the reference, each alone and
// each sequence's together. The log-sum-exp follows in the same way. The first failure is the
// call's, but the rest are still gathered, since where the wrong rows lie tells much of the cause.
#include "repro/check/compare.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <zlib.h>

#include "repro/attention/tensor_table.hpp"
#include "repro/check/limits.hpp"
#include "repro/check/row_error.hpp"
#include "repro/check/sample.hpp"
#include "repro/check/scan.hpp"
#include "repro/check/wrong_rows.hpp"
#include "support/errors.hpp"
#include "support/parallel.hpp"
#include "support/sorting.hpp"

namespace pa {
namespace {

struct MeasuredRow : RowError {
  RowId id;
  bool all_zeros = false;
};

/// The rows that were compared in one sequence.
struct Measured {
  std::vector<MeasuredRow> values;
  std::vector<MeasuredRow> log_sums;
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

void measure(const Call& call, int64_t sequence, const ReferenceRow& reference, Measured& into) {
  const RowId id{sequence, reference.token, reference.head};
  const RowOutput output = read_output(call, id);
  into.values.push_back({error_of_values(call.problem, output.values, reference), id,
                         std::ranges::count(output.values, 0.0F) == call.problem.v_size()});
  if (call.problem.lse)
    into.log_sums.push_back({error_of_log_sum(call.problem, output.log_sum_exp, reference), id});
}

/// The worst of a sequence's rows, or the sequence as a whole where that is nearer to its limit.
MeasuredRow worst_of(const Problem& problem, std::span<const MeasuredRow> rows) {
  const MeasuredRow worst = *std::ranges::max_element(rows, {}, &RowError::ratio);
  if (worst.ratio() > 1) return worst;
  const RowError whole =
      error_of_sequence(problem, std::vector<RowError>(rows.begin(), rows.end()));
  return whole.ratio() > worst.ratio() ? MeasuredRow{whole, worst.id} : worst;
}

Failure wrong_values(const Problem& problem, const std::string& output, const MeasuredRow& row) {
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
      if (std::isfinite(row.magnitude)) measure(call, groups[i].sequence, row, by_group[i]);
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
class MismatchCollector {
 public:
  explicit MismatchCollector(const Call& call) : call_(call) {}

  void add(const Scan& scan) {
    if (!failure_) failure_ = scan.failure();
    add(scan.unwritten, Mismatch::Kind::unwritten);
    add(scan.not_finite, Mismatch::Kind::nan);
  }

  /// The `rows` of one sequence, for which `worst` stands.
  void add(const std::string& output, std::span<const MeasuredRow> rows, const MeasuredRow& worst) {
    if (!nearest_ || worst.ratio() > nearest_->ratio()) nearest_ = worst;
    for (const MeasuredRow& row : rows) compared_.push_back(row.id);
    if (worst.ratio() <= 1) return;
    kinds_.emplace(worst.id.sequence, Mismatch::Kind::values);
    if (!failure_) failure_ = wrong_values(call_.problem, output, worst);
    const bool fails_as_a_whole = std::ranges::max(rows, {}, &RowError::ratio).ratio() <= 1;
    for (const MeasuredRow& row : rows) {
      if (row.ratio() > (fails_as_a_whole ? sequence_share : 1)) wrong_.push_back(row.id);
    }
  }

  Judgement judgement(Checked checked, int64_t bytes) const {
    if (nearest_) {
      checked.error = nearest_->error;
      checked.limit = nearest_->limit;
    }
    Judgement whole{failure_, checked, bytes};
    if (whole.failure) describe(*whole.failure->mismatch);
    return whole;
  }

 private:
  void add(const FailedRows& failed, Mismatch::Kind kind) {
    for (const int64_t sequence : failed.sequences) kinds_.emplace(sequence, kind);
    wrong_.insert(wrong_.end(), failed.rows.begin(), failed.rows.end());
  }

  void describe(Mismatch& mismatch) const {
    for (const auto& [sequence, kind] : kinds_) {
      if (kind == Mismatch::Kind::unwritten) mismatch.unwritten_sequences.push_back(sequence);
      if (kind == Mismatch::Kind::nan) mismatch.nan_sequences.push_back(sequence);
      if (kind == Mismatch::Kind::values) mismatch.wrong_sequences.push_back(sequence);
    }
    // Every row is scanned, and only some are compared with the reference.
    const bool is_from_scan = mismatch.kind != Mismatch::Kind::values;
    std::vector<RowId> compared = is_from_scan ? judged_rows(call_) : compared_;
    compared.insert(compared.end(), wrong_.begin(), wrong_.end());
    std::vector<RowId> wrong = wrong_;
    sort_unique(wrong);
    sort_unique(compared);
    describe_pattern(call_, wrong, compared, mismatch);
    describe_row(call_, mismatch);
  }

  const Call& call_;
  std::optional<Failure> failure_;
  std::optional<RowError> nearest_;
  std::map<int64_t, Mismatch::Kind> kinds_;  ///< By sequence.
  std::vector<RowId> compared_;              ///< Once for each output,
  std::vector<RowId> wrong_;                 ///< as are these.
};

}  // namespace

Judgement judge_output(const Call& call, CheckLevel level, int threads) {
  const Scan scan = scan_rows(call, "O", 0);
  for (const std::string& output : outputs_of(call.problem)) {
    if (auto failure = find_foreign_writes(call, output))
      return {std::move(failure), {.of_rows = scan.rows, .output_crc32 = scan.crc}, scan.bytes};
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
  MismatchCollector mismatches(call);
  mismatches.add(scan);
  for (const auto& [sequence, rows] : measured) {
    checked.rows += std::ssize(rows.values);
    mismatches.add("O", rows.values, worst_of(call.problem, rows.values));
  }
  if (!call.problem.lse) return mismatches.judgement(checked, scan.bytes);

  const Scan log_sums = scan_rows(call, "log_sum_exp", scan.crc);
  checked.output_crc32 = log_sums.crc;
  mismatches.add(log_sums);
  for (const auto& [sequence, rows] : measured) {
    if (log_sums.has_failed(sequence)) continue;
    mismatches.add("log_sum_exp", rows.log_sums,
                   std::ranges::max(rows.log_sums, {}, &RowError::ratio));
  }
  return mismatches.judgement(checked, scan.bytes + log_sums.bytes);
}

void add_checked(std::optional<Checked>& total, const Judgement& call) {
  const Checked earlier = total.value_or(Checked());
  const Checked& own = call.checked;
  const bool is_nearer = earlier.rows == 0 || own.error * earlier.limit > earlier.error * own.limit;
  total = is_nearer ? own : earlier;
  total->rows = earlier.rows + own.rows;
  total->of_rows = earlier.of_rows + own.of_rows;
  total->output_crc32 =
      static_cast<uint32_t>(crc32_combine(earlier.output_crc32, own.output_crc32, call.bytes));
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
