// Ends a sweep's children when the sweep cannot, as after `kill -9`.
#pragma once

#include <span>

#include <sys/types.h>

#include "support/posix.hpp"

namespace pa::sweep {

/// A small process that sleeps until this one is gone, then kills every process group on a list
/// that the two share. PR_SET_PDEATHSIG alone would leave the children of a child running.
class OrphanKiller {
 public:
  explicit OrphanKiller(size_t capacity);
  OrphanKiller(const OrphanKiller&) = delete;
  OrphanKiller& operator=(const OrphanKiller&) = delete;
  ~OrphanKiller();

  /// A place on the list, in shared memory. Write a group's id to it, and 0 to give it back.
  pid_t& free_slot();

 private:
  std::span<pid_t> groups_;
  Fd lifeline_;
  pid_t pid_ = 0;
};

}  // namespace pa::sweep
