#include "sweep/run/orphan_killer.hpp"

#include <algorithm>
#include <csignal>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/errors.hpp"

namespace pa::sweep {
namespace {

[[noreturn]] void wait_then_kill(int lifeline, std::span<const pid_t> groups) {
  setsid();  // Out of reach of a signal to the sweep's process group.
  prctl(PR_SET_NAME, "pa-orphans");
  // It must hold neither the result folder's lock nor the other end of its own pipe.
  dup2(lifeline, STDIN_FILENO);
  if (syscall(SYS_close_range, 1, ~0U, 0) != 0) {  // Linux before 5.9.
    for (int fd = 1; fd < 4096; ++fd) close(fd);
  }
  char nothing = 0;
  while (read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR) {
  }
  for (const pid_t group : groups) {
    if (group > 0) kill(-group, SIGKILL);
  }
  _exit(0);
}

}  // namespace

OrphanKiller::OrphanKiller(size_t capacity) {
  void* memory = mmap(nullptr, capacity * sizeof(pid_t), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_errno("mmap");
  groups_ = {static_cast<pid_t*>(memory), capacity};
  Pipe pipe;
  pid_ = checked("fork", fork);
  if (pid_ == 0) wait_then_kill(pipe.read_end.get(), groups_);
  lifeline_ = std::move(pipe.write_end);
}

OrphanKiller::~OrphanKiller() {
  lifeline_.close();
  waitpid(pid_, nullptr, 0);
  munmap(groups_.data(), groups_.size_bytes());
}

pid_t& OrphanKiller::free_slot() {
  const auto slot = std::ranges::find(groups_, 0);
  if (slot == groups_.end()) throw ToolError("more than {} processes at once", groups_.size());
  return *slot;
}

}  // namespace pa::sweep
