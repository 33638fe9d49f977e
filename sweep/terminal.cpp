#include "sweep/terminal.hpp"

#include <algorithm>
#include <cstdlib>

#include <unistd.h>

#include "support/posix.hpp"

namespace pa::sweep {

void print(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno == EPIPE) return;
    if (written < 0 && errno != EINTR) throw_errno("cannot write to standard output");
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

bool wants_colour() { return is_terminal(stdout) && std::getenv("NO_COLOR") == nullptr; }

}  // namespace pa::sweep
