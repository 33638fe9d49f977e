#include "repro/device/other_threads.hpp"

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace pa {
namespace {

/// This one included. A thread that waits for a core or a disk counts.
int busy_threads() {
  int count = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator task("/proc/self/task", error), end; task != end;
       task.increment(error)) {
    std::string status;  // "ID (NAME) STATE ...", and empty if the thread has just ended.
    std::getline(std::ifstream(task->path() / "stat"), status);
    const size_t name_end = status.rfind(')');
    if (name_end == std::string::npos) continue;
    const std::string_view state = std::string_view(status).substr(name_end);
    if (state.starts_with(") R") || state.starts_with(") D")) ++count;
  }
  return count;
}

}  // namespace

void let_other_threads_run() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 250ms;
  std::this_thread::sleep_for(10ms);
  while (busy_threads() > 1 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

}  // namespace pa
