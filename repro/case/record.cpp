#include "repro/case/record.hpp"

#include <algorithm>

#include "repro/case/spelling.hpp"
#include "support/errors.hpp"

namespace pa {

std::string_view verdict_name(Verdict verdict) {
  return spellings<Verdict>()[static_cast<size_t>(verdict)].name;
}

Verdict parse_verdict(std::string_view text) { return parse_enum<Verdict>(text); }

bool is_finding(Verdict verdict) {
  return verdict == Verdict::crash || verdict == Verdict::wrong || verdict == Verdict::hang;
}

bool is_decided(Verdict verdict) { return verdict == Verdict::ok || is_finding(verdict); }

int exit_code_for(Verdict verdict) {
  if (verdict == Verdict::ok) return exit_code::ok;
  return is_finding(verdict) ? exit_code::finding : exit_code::undecided;
}

std::string workgroup_text(const std::array<uint32_t, 3>& id) {
  return fmt::format("({},{},{})", id[0], id[1], id[2]);
}

std::string Record::label() const {
  const std::string name(verdict_name(verdict));
  return is_finding(verdict) && call ? fmt::format("{}@{}", name, *call) : name;
}

std::vector<KernelIdentity> Record::all_binaries() const {
  if (!binaries.empty() || kernel.sha256.empty()) return binaries;
  return {kernel};
}

void Record::take(const Failure& failure) {
  verdict = failure.verdict;
  reason = failure.reason;
  fault = failure.fault;
  mismatch = failure.mismatch;
  if (is_finding(verdict) && !caution.empty()) notes.push_back(caution);
  if (is_finding(verdict) && !unused.empty()) notes.push_back(unused);
}

void Record::note_once(const std::string& text) {
  if (std::ranges::count(notes, text) == 0) notes.push_back(text);
}

void Record::give_up(Verdict undecided, std::string why) {
  take({.verdict = undecided, .reason = std::move(why)});
  call.reset();
  if (stress) stress->window.reset();
}

}  // namespace pa
