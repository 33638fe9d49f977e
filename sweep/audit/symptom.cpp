#include "sweep/audit/symptom.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sweep/stray_access.hpp"

namespace pa::sweep::audit {
namespace {

std::string memory_effect(const Fault& fault) {
  const std::string verb = verb_of(fault);
  if (fault.past_end) return fmt::format("{} past {}", verb, fault.buffer);
  if (fault.before_start) return fmt::format("{} before {}", verb, fault.buffer);
  if (!fault.buffer.empty()) return fmt::format("{} into {}", verb, fault.buffer);
  return fault.address.empty() ? "a memory fault" : verb + " far from every tensor";
}

std::string fault_effect(const Fault& fault) {
  using enum Fault::Kind;
  switch (fault.kind) {
    case memory:
    case clobbered:
    case read_only:
      return memory_effect(fault);
    case lds_race:
      return "a race between waves in the LDS";
    case workgroup_race:
      return "a race between workgroups";
    case missing_wait:
      return "uses a register before its load is waited for";
    case lds_range:
      return "reaches past its LDS";
    case barrier:
      return "a barrier that not all waves reach";
    case budget:
    case watchdog:
      return "does not end";
    case illegal_instruction:
      return "an illegal instruction";
    case trap:
      return "traps";
    case abort:
      break;
  }
  return "ends the process";
}

}  // namespace

bool Symptom::is_like(const Symptom& other) const {
  return kind == other.kind && (!is_stop() || may_be_same_fault(signature, other.signature));
}

std::vector<Sign> signs_in(const Record& record) {
  if (!is_finding(record.verdict)) return {};
  std::vector<Sign> signs;
  const auto add = [&](Symptom::Kind kind, const std::vector<int64_t>& sequences) {
    for (const int64_t sequence : sequences) signs.push_back({{kind}, sequence});
  };
  if (record.mismatch) {
    add(Symptom::Kind::unwritten_rows, record.mismatch->unwritten_sequences);
    add(Symptom::Kind::wrong_rows, record.mismatch->nan_sequences);
    add(Symptom::Kind::wrong_rows, record.mismatch->wrong_sequences);
  }
  std::ranges::sort(signs, {}, &Sign::sequence);
  if (signs.empty()) signs.push_back({{Symptom::Kind::stop, Signature(record)}});
  return signs;
}

std::string likely_cause_in(const Record& record) {
  if (record.mismatch && record.mismatch->cause) return "cause: " + record.mismatch->cause->text;
  for (const std::string& note : record.notes) {
    if (note.starts_with("likely cause")) return note;
  }
  return "";
}

std::string effect_in(const Record& record) {
  if (record.mismatch) {
    const Mismatch::Kind kind = record.mismatch->kind;
    if (kind == Mismatch::Kind::clobbered && record.mismatch->sequence)
      return "writes rows that it must leave alone";
    if (record.mismatch->buffer == "log_sum_exp" && record.mismatch->sequence &&
        kind != Mismatch::Kind::race)
      return kind == Mismatch::Kind::unwritten ? "log-sum-exp not written" : "wrong log-sum-exp";
    if (kind == Mismatch::Kind::values) return "wrong values";
    if (kind == Mismatch::Kind::nan) return "NaN output";
    if (kind == Mismatch::Kind::unwritten) return "rows not written";
    if (!record.fault) return "other bits from equal inputs";
  }
  return record.fault ? fault_effect(*record.fault) : "does not end";
}

}  // namespace pa::sweep::audit
