#include "support/posix.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include <fcntl.h>
#include <unistd.h>

#include "support/errors.hpp"

namespace pa {

void throw_errno(std::string_view what) { throw ToolError("{}: {}", what, std::strerror(errno)); }

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  checked("pipe2", [&] { return pipe2(ends.data(), O_CLOEXEC); });
  read_end = Fd(ends[0]);
  write_end = Fd(ends[1]);
}

void write_all(int fd, std::string_view text, std::string_view what) {
  while (!text.empty()) {
    text.remove_prefix(checked(what, [&] { return write(fd, text.data(), text.size()); }));
  }
}

bool read_some(int fd, std::string& into) {
  std::array<char, 65536> buffer;
  const auto count = checked("read", [&] { return read(fd, buffer.data(), buffer.size()); });
  into.append(buffer.data(), count);
  return count > 0;
}

void occupy_standard_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) >= 0) continue;
    checked("/dev/null",
            [&] { return open("/dev/null", fd == STDERR_FILENO ? O_WRONLY : O_RDONLY); });
  }
}

uint64_t page_size() { return static_cast<uint64_t>(sysconf(_SC_PAGESIZE)); }

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

bool is_fault_signal(int signal) {
  constexpr std::array faults{SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
  return std::ranges::count(faults, signal) > 0;
}

bool is_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace pa
