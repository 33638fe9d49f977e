#include "repro/check/scan.hpp"

#include <cmath>
#include <cstring>
#include <functional>

#include <fmt/format.h>
#include <zlib.h>

#include "support/text.hpp"

namespace pa {
namespace {

/// Calls `visit(id, bytes)` for each row of the sequences that `is_wanted`.
template <class Wanted, class Visit>
void each_row(const Call& call, const Tensor& output, Wanted is_wanted, Visit visit) {
  for (int64_t i = 0; i < std::ssize(call.sequences); ++i) {
    const Sequence& sequence = call.sequences[i];
    if (!std::invoke(is_wanted, sequence)) continue;
    for (int64_t token = 0; token < sequence.qlen; ++token) {
      for (int64_t head = 0; head < call.problem.num_q_heads; ++head) {
        visit(RowId{i, token, head}, row_of(output, sequence, token, head));
      }
    }
  }
}

/// Outputs are dense.
size_t row_size(const Tensor& output) { return output.strides[1]; }

Failure wrong_rows(const std::string& output, const FailedRows& failed, Mismatch::Kind kind,
                   std::string_view what, int64_t rows) {
  const int64_t count = std::ssize(failed.rows);
  Failure failure = wrong_at(
      output, failed.rows.front(), kind,
      fmt::format("{} in {} of {}, first", what, with_commas(count), count_of(rows, "row")));
  failure.mismatch->rows_wrong = count;
  failure.mismatch->rows_compared = rows;
  return failure;
}

}  // namespace

Failure wrong_at(const std::string& output, const RowId& row, Mismatch::Kind kind,
                 std::string_view what) {
  return {.verdict = Verdict::wrong,
          .reason = fmt::format("{} at sequence {}, token {}, head {}", what, row.sequence,
                                row.token, row.head),
          .mismatch = Mismatch{.kind = kind,
                               .sequence = row.sequence,
                               .token = row.token,
                               .head = row.head,
                               .buffer = output == "O" ? "" : output}};
}

RowId row_in(const Mismatch& mismatch) {
  return {mismatch.sequence.value(), mismatch.token.value(), mismatch.head.value()};
}

void FailedRows::add(const RowId& row) {
  rows.push_back(row);
  sequences.insert(row.sequence);
}

std::optional<Failure> Scan::failure() const {
  const bool is_o = output == "O";
  if (!unwritten.rows.empty()) {
    return wrong_rows(output, unwritten, Mismatch::Kind::unwritten,
                      is_o ? "output not written" : "log-sum-exp not written", rows);
  }
  if (not_finite.rows.empty()) return std::nullopt;
  return wrong_rows(output, not_finite, Mismatch::Kind::nan,
                    is_o ? "NaN or infinity" : "log-sum-exp of NaN or infinity", rows);
}

std::vector<RowId> judged_rows(const Call& call) {
  std::vector<RowId> rows;
  each_row(call, call.tensors.at("O"), &Sequence::is_judged,
           [&](const RowId& id, const std::byte* /*row*/) { rows.push_back(id); });
  return rows;
}

Scan scan_rows(const Call& call, const std::string& output, uint32_t earlier_crc) {
  const Tensor& tensor = call.tensors.at(output);
  const Element type = tensor.type();
  std::vector<float> values(row_size(tensor));
  Scan scan{.output = output, .crc = earlier_crc};
  each_row(call, tensor, &Sequence::is_judged, [&](const RowId& id, const std::byte* row) {
    ++scan.rows;
    scan.bytes += std::ssize(values) * size_of(type);
    scan.crc = static_cast<uint32_t>(
        crc32_z(scan.crc, reinterpret_cast<const Bytef*>(row), values.size() * size_of(type)));
    decode(type, row, values);
    if (std::isfinite(largest_magnitude(values))) return;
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

std::optional<Failure> find_foreign_writes(const Call& call, const std::string& output) {
  const Tensor& tensor = call.tensors.at(output);
  const int64_t size = size_of(tensor.type());
  const auto is_foreign = [](const Sequence& it) { return !it.is_computed && it.ctx > 0; };
  FailedRows written;
  int64_t rows = 0;
  each_row(call, tensor, is_foreign, [&](const RowId& id, const std::byte* row) {
    ++rows;
    for (size_t d = 0; d < row_size(tensor); ++d) {
      if (!is_unwritten(tensor.type(), row + d * size)) return written.add(id);
    }
  });
  if (written.rows.empty()) return std::nullopt;
  Failure failure = wrong_rows(output, written, Mismatch::Kind::clobbered,
                               "output that the kernel must leave alone was written", rows);
  failure.mismatch->buffer = output;
  return failure;
}

std::optional<Failure> compare_bits(const Call& call, const std::string& output,
                                    std::span<const std::byte> earlier) {
  const Tensor& tensor = call.tensors.at(output);
  const size_t row_bytes = row_size(tensor) * size_of(tensor.type());
  FailedRows different;
  int64_t rows = 0;
  each_row(call, tensor, &Sequence::is_judged, [&](const RowId& id, const std::byte* row) {
    ++rows;
    if (std::memcmp(row, &earlier[row - tensor.at(0)], row_bytes) != 0) different.add(id);
  });
  if (different.rows.empty()) return std::nullopt;
  return wrong_rows(
      output, different, Mismatch::Kind::race,
      fmt::format("equal inputs gave other bits than on call {}", call.problem.first_call), rows);
}

}  // namespace pa
