// What an audit comes to: its distinct faults, what it left out, and its exit code.
#pragma once

#include "sweep/audit/store.hpp"

namespace pa::sweep::audit {

/// One fault, and the binaries that have it.
struct SharedFault {
  struct Occurrence {
    const BinaryResult* binary;
    const Finding* finding;
  };
  std::vector<Occurrence> occurrences;  ///< Those that no caller runs come last.

  const Finding& first() const { return *occurrences.front().finding; }
};

class Assessment {
 public:
  explicit Assessment(Audit stored);
  Assessment(const Assessment&) = delete;
  Assessment& operator=(const Assessment&) = delete;

  const Audit audit;

  const std::vector<const BinaryResult*>& audited() const { return audited_; }
  /// Those, and the others that have hazards.
  const std::vector<const BinaryResult*>& listed() const { return listed_; }
  const std::vector<Omission>& not_audited() const { return not_audited_; }
  /// By status, then by tier, and the most widespread first.
  const std::vector<SharedFault>& faults() const { return faults_; }
  /// The place among faults(), from 1, of each of the binary's findings, rising.
  std::vector<size_t> fault_numbers(const BinaryResult& binary) const;
  /// Why a lack of findings proves nothing: a phrase for each reason.
  const std::vector<std::string>& doubts() const { return doubts_; }
  int exit_code() const;

 private:
  void sort_binaries();
  void gather_faults();
  void find_doubts();

  std::vector<const BinaryResult*> audited_;
  std::vector<const BinaryResult*> listed_;
  std::vector<Omission> not_audited_;
  std::vector<SharedFault> faults_;
  std::vector<std::string> doubts_;
};

}  // namespace pa::sweep::audit
