// The checker that every system call goes through, and the owner of a file descriptor.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

namespace pa {

/// Throws ToolError("`what`: the text of errno").
[[noreturn]] void throw_errno(std::string_view what);

/// Runs `call` until no signal interrupts it. A negative result throws, naming `what`.
template <class Call>
auto checked(std::string_view what, Call call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw_errno(what);
  }
}

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

/// Both ends close on exec.
struct Pipe {
  Pipe();
  Fd read_end;
  Fd write_end;
};

void write_all(int fd, std::string_view text, std::string_view what);

/// Appends what one read gives. False at the end of the file.
bool read_some(int fd, std::string& into);

/// Fills each closed standard stream, since the next file opened would take its number and get its
/// text. Writing to a standard output that was closed still fails.
void occupy_standard_streams();

uint64_t page_size();

/// "SIGABRT" for 6.
std::string signal_name(int signal);
/// True for the signals that a process brings on itself, such as SIGSEGV. The rest come from
/// outside.
bool is_fault_signal(int signal);

/// True when a person may be looking at it, on a terminal that takes `erase_line`.
bool is_terminal(std::FILE* stream);
constexpr const char* erase_line = "\r\033[K";

}  // namespace pa
