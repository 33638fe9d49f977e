// What tells one fault from another. Figures such as offsets and addresses change with the shape
// and the build, so they are no part of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "repro/case/record.hpp"
#include "repro/case/spelling.hpp"

namespace pa {

/// A member is empty where the device could not tell.
struct Signature {
  enum class Side { past_end, before_start };

  Signature() = default;
  explicit Signature(const Record& record);

  /// True when `word`, one of fault_kind_words(), describes it.
  bool is_of_kind(const std::string& word) const;

  Verdict verdict = Verdict::error;
  std::optional<Mismatch::Kind> mismatch;
  std::optional<Fault::Kind> fault;  ///< Beside a mismatch, only its likely cause.
  std::optional<Fault::Access> access;
  std::optional<Side> side;
  std::string buffer;
  std::string signal;  ///< The one that ended the process.
};

/// False when the two differ in something that both know.
bool may_be_same_fault(const Signature& a, const Signature& b);

/// That of the record's wrong output, or "". One fault can have another at another shape, so it is
/// no part of a signature.
std::string cause_kind(const Record& record);

/// The kinds of faults and of mismatches, and the two kinds of access.
std::vector<Spelling> fault_kind_words();

}  // namespace pa
