#include "support/process.hpp"

#include <cstdlib>

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "support/boost_process.hpp"
#include "support/errors.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// A file in memory. Unlike a pipe it never fills, so the streams cannot block each other.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {})
      : fd_(checked("memfd_create", [] { return memfd_create("stream", MFD_CLOEXEC); })) {
    write_all(fd(), content, "write");
    rewind();
  }

  int fd() const { return fd_.get(); }

  std::string content() const {
    rewind();
    std::string text;
    while (read_some(fd(), text)) {
    }
    return text;
  }

 private:
  void rewind() const {
    checked("lseek", [&] { return lseek(fd(), 0, SEEK_SET); });
  }

  Fd fd_;
};

bool is_program(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? std::optional(name) : std::nullopt;
  }
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(path != nullptr ? path : "/usr/bin:/bin", ":")) {
    if (std::string file = fmt::format("{}/{}", folder, name); is_program(file)) return file;
  }
  return std::nullopt;
}

ProcessResult run_process(std::vector<std::string> argv, std::string_view input) {
  const auto program = find_program(argv.at(0));
  if (!program) throw ToolError("cannot run {}: no such program", argv[0]);
  const std::string name = std::exchange(argv[0], *program);
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile err;
  std::error_code failure;
  bp::child child(Argv{std::move(argv)}, bp::posix::fd.bind(STDIN_FILENO, in.fd()),
                  bp::posix::fd.bind(STDOUT_FILENO, out.fd()),
                  bp::posix::fd.bind(STDERR_FILENO, err.fd()), failure);
  if (!failure) child.wait(failure);
  if (failure) throw ToolError("cannot run {}: {}", name, failure.message());
  // exit_code() is 6 for both SIGABRT and exit(6).
  const int status = child.native_exit_code();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out.content(),
          err.content()};
}

}  // namespace pa
