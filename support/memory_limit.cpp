#include "support/memory_limit.hpp"

#include <algorithm>
#include <fstream>

#include <unistd.h>

#include "support/posix.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// The least that `file` allows in the control group and in those above it. Inside a container the
/// group's own folder may be missing, since the mount starts at it.
uint64_t least_limit(const std::string& mount, std::string group, const char* file) {
  uint64_t least = UINT64_MAX;
  while (true) {
    uint64_t bytes = 0;  // No limit is spelled "max".
    if (std::ifstream(mount + group + "/" + file) >> bytes) least = std::min(least, bytes);
    const size_t last = group.rfind('/');
    if (last == std::string::npos) return least;
    group.resize(last);
  }
}

}  // namespace

uint64_t memory_limit() {
  static const uint64_t limit = memory_limit("");
  return limit;
}

uint64_t memory_limit(const std::string& root) {
  uint64_t limit = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * page_size();
  const std::string mount = root + "/sys/fs/cgroup";
  // Lines are NUMBER:CONTROLLERS:GROUP, with no controllers in version 2 of control groups.
  std::ifstream lines(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (controllers.empty()) limit = std::min(limit, least_limit(mount, group, "memory.max"));
    if (std::ranges::count(split(controllers, ","), "memory") > 0)
      limit = std::min(limit, least_limit(mount + "/memory", group, "memory.limit_in_bytes"));
  }
  return limit;
}

}  // namespace pa
