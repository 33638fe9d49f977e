// What every row of an output shows without a reference. A row is one head of one token, in `O` or
// in `log_sum_exp`. Those of a sequence that is not judged are passed over.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "repro/attention/call.hpp"
#include "repro/case/verdict.hpp"

namespace pa {

/// "WHAT at sequence 0, token 1, head 2". The mismatch names the output, unless that is `O`.
Failure wrong_at(const std::string& output, const RowId& row, Mismatch::Kind kind,
                 std::string_view what);

/// The row that a mismatch names. It must name one.
RowId row_in(const Mismatch& mismatch);

/// The rows that fail one test.
struct FailedRows {
  std::vector<RowId> rows;
  std::set<int64_t> sequences;

  void add(const RowId& row);
};

struct Scan {
  std::string output;
  int64_t rows = 0;
  FailedRows unwritten;
  FailedRows not_finite;
  uint32_t crc = 0;
  int64_t bytes = 0;  ///< Of the rows.

  bool has_failed(int64_t sequence) const {
    return unwritten.sequences.contains(sequence) || not_finite.sequences.contains(sequence);
  }
  std::optional<Failure> failure() const;
};

std::vector<RowId> judged_rows(const Call& call);

/// The checksum goes on from `earlier_crc`.
Scan scan_rows(const Call& call, const std::string& output, uint32_t earlier_crc);

/// A write to the rows of a sequence that the kernel does not compute.
std::optional<Failure> find_foreign_writes(const Call& call, const std::string& output);

/// For `--same-inputs`: where the output first differs from `earlier`, the first call's bytes.
std::optional<Failure> compare_bits(const Call& call, const std::string& output,
                                    std::span<const std::byte> earlier);

}  // namespace pa
