#include "repro/check/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include <zlib.h>

#include "repro/check/limits.hpp"
#include "repro/check/sample.hpp"
#include "support/errors.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

struct RowId {
  int64_t sequence;
  int64_t token;
  int64_t head;
};

struct RowError {
  RowId id;
  double error;
  double limit;
  bool all_zeros;

  double ratio() const { return error == 0 ? 0 : error / limit; }
};

Failure wrong_at(const RowId& row, Mismatch::Kind kind, std::string_view what) {
  return {.verdict = Verdict::wrong,
          .reason = fmt::format("{} at sequence {}, token {}, head {}", what, row.sequence,
                                row.token, row.head),
          .mismatch = Mismatch{
              .kind = kind, .sequence = row.sequence, .token = row.token, .head = row.head}};
}

/// Calls `visit(id, bytes)` for each row of the output that is judged.
template <class Visit>
void each_row(const Call& call, Visit visit) {
  const Tensor& output = call.tensors.at("O");
  for (int64_t i = 0; i < std::ssize(call.sequences); ++i) {
    const Sequence& sequence = call.sequences[i];
    for (int64_t token = 0; token < sequence.qlen && sequence.ctx > 0; ++token) {
      for (int64_t head = 0; head < call.problem.num_q_heads; ++head) {
        visit(RowId{i, token, head}, row_of(output, sequence, token, head));
      }
    }
  }
}

/// Counts the rows that fail one test, and remembers the first.
struct Tally {
  int64_t count = 0;
  RowId first{};
  std::set<int64_t> sequences;

  void add(const RowId& row) {
    if (count++ == 0) first = row;
    sequences.insert(row.sequence);
  }

  Failure wrong(Mismatch::Kind kind, std::string_view what, int64_t rows) const {
    return wrong_at(
        first, kind,
        fmt::format("{} in {} of {}, first", what, with_commas(count), count_of(rows, "row")));
  }
};

/// What every row of the output shows without a reference.
struct Scan {
  int64_t rows = 0;
  Tally unwritten;
  Tally not_finite;
  uint32_t crc = 0;

  bool has_failed(int64_t sequence) const {
    return unwritten.sequences.contains(sequence) || not_finite.sequences.contains(sequence);
  }

  std::optional<Failure> failure() const {
    if (unwritten.count > 0)
      return unwritten.wrong(Mismatch::Kind::unwritten, "output not written", rows);
    if (not_finite.count > 0) return not_finite.wrong(Mismatch::Kind::nan, "NaN or infinity", rows);
    return std::nullopt;
  }
};

Scan scan_rows(const Call& call, uint32_t earlier_crc) {
  const Element type = call.tensors.at("O").type();
  std::vector<float> values(call.problem.head_size);
  Scan scan{.crc = earlier_crc};
  each_row(call, [&](const RowId& id, const std::byte* row) {
    ++scan.rows;
    scan.crc = static_cast<uint32_t>(
        crc32_z(scan.crc, reinterpret_cast<const Bytef*>(row), values.size() * size_of(type)));
    decode(type, row, values);
    int bad = 0;
    for (const float value : values) bad |= std::abs(value) < HUGE_VALF ? 0 : 1;
    if (bad == 0) return;
    bool marked = false;
    for (size_t d = 0; d < values.size(); ++d)
      marked = marked || is_unwritten(type, row + d * size_of(type));
    if (marked) {
      scan.unwritten.add(id);
    } else {
      scan.not_finite.add(id);
    }
  });
  return scan;
}

std::vector<ReferenceRow> finite_reference(const Call& call, const RowGroup& group) {
  auto rows = reference_rows(call, group);
  for (const ReferenceRow& row : rows) {
    if (std::isfinite(row.magnitude)) continue;
    throw ToolError("the inputs make the reference itself NaN at sequence {}, token {}, head {}",
                    group.sequence, row.token, row.head);
  }
  return rows;
}

RowError measure(const Call& call, int64_t sequence, const ReferenceRow& reference) {
  const Problem& problem = call.problem;
  const Tensor& output = call.tensors.at("O");
  std::vector<float> values(problem.head_size);
  decode(output.type(), row_of(output, call.sequences[sequence], reference.token, reference.head),
         values);
  RowError row{{sequence, reference.token, reference.head},
               0,
               0,
               std::ranges::count(values, 0.0F) == problem.head_size};
  if (problem.atol || problem.rtol) {
    for (size_t d = 0; d < values.size(); ++d) {
      const double error = std::abs(static_cast<double>(values[d]) - reference.values[d]);
      const double limit =
          problem.atol.value_or(0) + problem.rtol.value_or(0) * std::abs(reference.values[d]);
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

/// The worst of a sequence's rows, or the sequence as a whole where that is nearer to its limit.
RowError worst_of(const Problem& problem, std::span<const RowError> rows) {
  RowError worst = *std::ranges::max_element(rows, {}, &RowError::ratio);
  if (problem.atol || problem.rtol || worst.ratio() > 1 ||
      std::ssize(rows) < rows_for_sequence_limit)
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

Failure wrong_values(const Problem& problem, const RowError& row) {
  Failure wrong =
      wrong_at(row.id, Mismatch::Kind::values, row.all_zeros ? "all zeros" : "wrong values");
  wrong.reason +=
      fmt::format(": {} error {:.3g}, limit {:.3g}",
                  problem.atol || problem.rtol ? "absolute" : "relative", row.error, row.limit);
  wrong.mismatch->error = row.error;
  wrong.mismatch->limit = row.limit;
  return wrong;
}

/// The rows of each group. Beside a failure that is already certain, a row that has no reference is
/// passed over.
std::vector<std::vector<RowError>> measure_groups(const Call& call,
                                                  const std::vector<RowGroup>& groups,
                                                  bool has_failed, int threads) {
  std::vector<std::vector<RowError>> errors(groups.size());
  parallel_for(std::ssize(groups), threads, [&](int64_t i) {
    for (const ReferenceRow& row :
         has_failed ? reference_rows(call, groups[i]) : finite_reference(call, groups[i])) {
      if (std::isfinite(row.magnitude)) errors[i].push_back(measure(call, groups[i].sequence, row));
    }
  });
  return errors;
}

}  // namespace

Judgement judge_output(const Call& call, CheckLevel level, uint32_t earlier_crc, int threads) {
  const Scan scan = scan_rows(call, earlier_crc);
  Judgement judgement{scan.failure(), {.of_rows = scan.rows, .output_crc32 = scan.crc}};
  if (judgement.failure) {
    // A kernel is not at fault for NaN that was in the tensors it was given.
    const Mismatch& at = *judgement.failure->mismatch;
    finite_reference(call, {*at.sequence, *at.head / call.problem.gqa(), {*at.token}});
  }

  auto groups = level == CheckLevel::full ? all_rows(call) : sampled_rows(call);
  std::erase_if(groups, [&](const RowGroup& group) { return scan.has_failed(group.sequence); });
  const auto errors = measure_groups(call, groups, judgement.failure.has_value(), threads);

  std::optional<RowError> nearest;
  std::vector<int64_t> wrong_sequences;
  for (size_t i = 0; i < groups.size();) {
    std::vector<RowError> rows;
    for (const int64_t sequence = groups[i].sequence;
         i < groups.size() && groups[i].sequence == sequence; ++i) {
      rows.insert(rows.end(), errors[i].begin(), errors[i].end());
    }
    if (rows.empty()) continue;
    judgement.checked.rows += std::ssize(rows);
    const RowError worst = worst_of(call.problem, rows);
    if (!nearest || worst.ratio() > nearest->ratio()) nearest = worst;
    if (worst.ratio() <= 1) continue;
    wrong_sequences.push_back(worst.id.sequence);
    if (!judgement.failure) judgement.failure = wrong_values(call.problem, worst);
  }
  if (nearest) {
    judgement.checked.error = nearest->error;
    judgement.checked.limit = nearest->limit;
  }
  if (judgement.failure) {
    Mismatch& mismatch = *judgement.failure->mismatch;
    mismatch.unwritten_sequences.assign(scan.unwritten.sequences.begin(),
                                        scan.unwritten.sequences.end());
    std::ranges::set_difference(scan.not_finite.sequences, scan.unwritten.sequences,
                                std::back_inserter(mismatch.nan_sequences));
    mismatch.wrong_sequences = std::move(wrong_sequences);
  }
  return judgement;
}

std::optional<Failure> compare_bits(const Call& call, std::span<const std::byte> earlier) {
  const Tensor& output = call.tensors.at("O");
  const auto row_bytes = static_cast<size_t>(call.problem.head_size * size_of(output.type()));
  Tally different;
  int64_t rows = 0;
  each_row(call, [&](const RowId& id, const std::byte* row) {
    ++rows;
    if (std::memcmp(row, &earlier[row - output.at(0)], row_bytes) != 0) different.add(id);
  });
  if (different.count == 0) return std::nullopt;
  return different.wrong(Mismatch::Kind::race, "equal inputs gave other bits than on call 0", rows);
}

Tensor reference_tensor(const Call& call, int threads) {
  Tensor tensor = make_tensor("reference", Buffer::Role::output,
                              dense(Element::fp32, call.tensors.at("O").shape));
  const auto groups = all_rows(call);
  parallel_for(std::ssize(groups), threads, [&](int64_t i) {
    for (const ReferenceRow& row : reference_rows(call, groups[i])) {
      encode(Element::fp32, row.values,
             row_of(tensor, call.sequences[groups[i].sequence], row.token, row.head));
    }
  });
  return tensor;
}

}  // namespace pa
