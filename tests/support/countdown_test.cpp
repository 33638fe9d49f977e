#include "support/countdown.hpp"

#include <array>
#include <csignal>
#include <fstream>
#include <string>

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/common/temp_dir.hpp"

namespace pa {
namespace {

/// Starts a process group whose leader is inside vfork(), and stays there.
pid_t start_inside_vfork(const std::string& ready, const std::string& never_opened) {
  mkfifo(ready.c_str(), S_IRWXU);
  mkfifo(never_opened.c_str(), S_IRWXU);
  const pid_t leader = fork();
  if (leader == 0) {
    setpgid(0, 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, ready.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, never_opened.c_str(), O_RDONLY, 0);
    std::string program = "true";
    std::array<char*, 2> words{program.data(), nullptr};
    _exit(posix_spawnp(nullptr, program.c_str(), &actions, nullptr, words.data(), environ));
  }
  EXPECT_TRUE(std::ifstream(ready).is_open());
  return leader;
}

bool runs_out(Countdown countdown) {
  for (int look = 0; look < 6; ++look) {
    usleep(Countdown::milliseconds_between_looks * 1000);
    if (countdown.has_run_out()) return true;
  }
  return false;
}

TEST(Countdown, WaitsForAChildThatIsSuspendedInsideVfork) {
  const test::TempDir folder;
  const pid_t child = start_inside_vfork(folder / "ready", folder / "never");
  ASSERT_GT(child, 0);
  EXPECT_TRUE(runs_out(Countdown(0.1, child)));
  kill(-child, SIGSTOP);
  EXPECT_FALSE(runs_out(Countdown(0.1, child)));
  kill(-child, SIGKILL);
  waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace pa
