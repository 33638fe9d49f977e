#include "repro/case/signature.hpp"

#include <algorithm>

#include "repro/case/spelling.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

template <class Part>
bool agree(const Part& a, const Part& b) {
  return a == Part() || b == Part() || a == b;
}

}  // namespace

Signature::Signature(const Record& record) : verdict(record.verdict) {
  const size_t at = record.reason.find(" SIG");
  if (verdict == Verdict::crash && at != std::string::npos)
    signal = split(record.reason.substr(at), " ").front();
  if (record.fault) fault = record.fault->kind;
  if (record.mismatch) {
    mismatch = record.mismatch->kind;
    buffer = record.mismatch->buffer;
    if (mismatch == Mismatch::Kind::clobbered) access = Fault::Access::write;
  } else if (record.fault) {
    buffer = record.fault->buffer;
    access = record.fault->access;
    if (record.fault->past_end) side = Side::past_end;
    if (record.fault->before_start) side = Side::before_start;
  }
}

bool Signature::is_of_kind(const std::string& word) const {
  return word == name_or(mismatch, "") || word == name_or(fault, "") || word == name_or(access, "");
}

bool may_be_same_fault(const Signature& a, const Signature& b) {
  if (a.verdict != b.verdict || !agree(a.buffer, b.buffer)) return false;
  if (a.mismatch && b.mismatch) return a.mismatch == b.mismatch;
  return agree(a.fault, b.fault) && agree(a.access, b.access) && agree(a.side, b.side) &&
         agree(a.signal, b.signal);
}

std::string cause_kind(const Record& record) {
  return record.mismatch && record.mismatch->cause ? record.mismatch->cause->kind : "";
}

std::vector<Spelling> fault_kind_words() {
  std::vector<Spelling> words;
  for (const auto& table :
       {spellings<Fault::Kind>(), spellings<Fault::Access>(), spellings<Mismatch::Kind>()}) {
    for (const Spelling& each : table) {
      if (std::ranges::count(words, each.name, &Spelling::name) == 0) words.push_back(each);
    }
  }
  return words;
}

}  // namespace pa
