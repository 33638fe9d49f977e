// The inputs of each call of a case. The same case gives the same bytes on every machine.
#pragma once

#include <optional>

#include "repro/attention/call.hpp"
#include "repro/attention/dump.hpp"
#include "repro/attention/page_table.hpp"

namespace pa {

class Inputs {
 public:
  /// `loaded` has the files of `--load`, or is null. Throws ToolError when the problem cannot fit
  /// in this machine's memory.
  Inputs(Problem problem, const Dump* loaded, int threads);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;

  const Problem& problem() const { return problem_; }

  /// The call's sequences and its tensors, of their final shapes but not yet filled.
  Call outline(int64_t number) const;
  /// Generates the values. The pool then holds this call's pages, until the next call is filled.
  void fill(Call& call);
  /// For a call that was filled: puts ordinary values in the slots after each sequence's last
  /// token, or their poison back.
  void set_tails_clean(const Call& call, bool are_clean);

 private:
  void fill_indices(const Call& call) const;

  Problem problem_;
  const Dump* loaded_;
  int threads_;
  PageDealer dealer_;
  KvCache cache_;
};

}  // namespace pa
