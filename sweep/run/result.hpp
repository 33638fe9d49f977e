// What one or more fresh processes made of one case.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "repro/case/record.hpp"

namespace pa::sweep {

/// One process.
struct Attempt {
  Record record;
  std::string command;
  std::string log;
  bool shared = false;  ///< Other cells were on its GPU.
};

class Result {
 public:
  void add(Attempt attempt);
  /// Keeps an attempt from a shared GPU without counting it: the rerun alone will be counted.
  void set_aside(Attempt attempt) { set_aside_.push_back(std::move(attempt)); }

  /// The first attempt with a finding; else with ERROR, so that a pass on retry is never a pass.
  const Attempt& telling() const { return telling_; }
  const Record& record() const { return telling_.record; }
  Verdict verdict() const { return record().verdict; }
  /// True when attempts that reached a verdict disagree. verdict() is then one of the findings.
  bool is_flaky() const;
  /// As Record::label(), or "FLAKY 3/20".
  std::string label() const;
  int64_t trials() const { return trials_; }
  int64_t failures() const { return failures_; }

  /// This result, as that of a case that differs only in where it finds the same binary.
  Result for_same_binary(const Case& c, std::string command) const;

  /// pa-repro's record, with `labels` (such as the id) and the counts added.
  Json json(const std::vector<std::pair<std::string, std::string>>& labels = {}) const;
  /// What to keep of a cell that is not OK: the command, the verdict and the output.
  std::string log() const;

 private:
  Attempt telling_;
  std::vector<Attempt> set_aside_;
  std::map<std::string, int64_t> by_label_;
  std::map<Verdict, int64_t> by_verdict_;
  int64_t trials_ = 0;
  int64_t failures_ = 0;
};

/// The record in what Result::json() gave. Throws UsageError on damage.
Record record_of_cell(Json object);

/// The record in the last line of pa-repro's output. Throws UsageError when there is none.
Record parse_record(std::string_view output);

}  // namespace pa::sweep
