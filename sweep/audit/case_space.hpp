// The cases that one binary takes, among those that the user's flags leave open. It asks the
// description, and starts no process but git.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "repro/family/call_plan.hpp"
#include "repro/family/resolver.hpp"

namespace pa::sweep::audit {

/// The sequences as they were asked for, without padding.
Batch batch_of(const Case& c);
/// `c` with this batch, in its shortest spelling.
Case with_batch(Case c, const Batch& batch);
/// Sequences of these lengths, with `qlen` query tokens each.
Batch batch_of_lengths(int64_t qlen, const std::vector<int64_t>& lengths);

class CaseSpace {
 public:
  /// `pins` names the binary. Throws Unloadable, and for a binary that takes no case ToolError or
  /// Unsupported.
  CaseSpace(const Case& pins, const std::string& arch);

  const Case& pins() const { return pins_; }
  bool is_pinned(const char* name) const;
  /// False when a pin or the kernel makes a batch of every sequence that is asked for.
  bool can_isolate() const {
    return !is_pinned("bs") && !is_pinned("seq-lens") && batch_multiple_ == 1;
  }
  const Kernel& kernel() const { return resolver_->first_kernel(base_); }
  const Chip& chip() const { return resolver_->chip(); }

  /// The query lengths that are tried, rising. There is at least one.
  const std::vector<int64_t>& qlens() const { return qlens_; }
  /// The most ordinary case with this batch. It may not be admitted.
  Case plain(const Batch& batch) const;
  /// An admitted case, for one of qlens().
  Case example(int64_t qlen) const;
  /// `c` with the pins in place. Nothing when the kernel does not take that.
  std::optional<Case> admit(Case c) const;
  /// True when its launches take this tensor in the most ordinary case.
  bool takes(const std::string& tensor) const;

  // Each of these takes a case that was admitted.
  /// The KV tokens that the kernel takes in one step.
  int64_t tile(const Case& c) const;
  /// Elements and bytes from one page of K to the next.
  std::pair<int64_t, int64_t> page_stride(const Case& c) const;
  /// The symbols and grids of the launches, as a text to compare.
  std::string launches(const Case& c) const;
  /// That of the kernel that its first call starts with.
  std::string first_symbol(const Case& c) const;

 private:
  Case fitted(std::optional<int64_t> qlen) const;
  Batch pinned_batch(Batch batch) const;
  CallPlan first_plan(const Case& c) const;

  Case pins_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Resolver> resolver_;
  Case base_;
  /// Sequences are repeated up to this, as for a Triton kernel that was compiled at batch 16.
  int64_t batch_multiple_ = 1;
  std::vector<int64_t> qlens_;
  std::map<int64_t, Case> refitted_;  ///< By query length, where `base_` cannot have that.
};

}  // namespace pa::sweep::audit
