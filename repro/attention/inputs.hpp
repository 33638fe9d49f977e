// The inputs of each call of a case. The same case gives the same bytes on every machine.
#pragma once

#include "repro/attention/call.hpp"
#include "repro/attention/dump.hpp"
#include "repro/attention/page_table.hpp"

namespace pa {

/// Roughly, on the host: the tensors of the largest call, without the pool.
double bytes_of_a_call(const Problem& problem);
/// At most: the pages of K and V that all the calls use.
double bytes_of_used_pages(const Problem& problem);

/// Throws ToolError for more bytes than this process may use. That would otherwise end, minutes
/// later, with the kernel's out-of-memory killer.
void require_host_memory(double needed);

class Inputs {
 public:
  /// `loaded` has the files of `--load`, or is null. Throws ToolError when the problem cannot fit
  /// in this machine's memory.
  Inputs(Problem problem, const Dump* loaded, PoolMaker maker);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;

  const Problem& problem() const { return problem_; }
  KvCache& cache() { return cache_; }

  /// The call's sequences and its tensors, of their final shapes but not yet filled.
  Call outline(int64_t number) const;
  /// Brings the pool to what this call needs, until the next call's turn.
  void stock_pool(const Call& call, int threads);
  /// Generates the call's own values. The pool must have been stocked for it, unless
  /// can_fill_ahead().
  void fill(Call& call, int threads) const;
  /// True when any call can be filled and judged, on any thread, whatever the pool is stocked for.
  bool can_fill_ahead() const;
  /// For a call that was filled: puts ordinary values in the slots after each sequence's last
  /// token, or their poison back.
  void set_tails_clean(const Call& call, bool are_clean, int threads);

 private:
  void fill_indices(const Call& call) const;

  Problem problem_;
  const Dump* loaded_;
  PageDealer dealer_;
  KvCache cache_;
};

}  // namespace pa
