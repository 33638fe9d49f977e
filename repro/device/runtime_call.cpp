#include "repro/device/runtime_call.hpp"

#include <array>
#include <atomic>
#include <new>

#include <sys/mman.h>

#include "support/posix.hpp"

namespace pa {
namespace {

struct Mark {
  std::atomic<uint64_t> serial;  ///< Odd during a call. The rest changes only while it is even.
  RuntimeCall::Pace pace;
  std::array<char, 64> name;
};

Mark& shared_mark() {
  static Mark* const mark = [] {
    void* memory =
        mmap(nullptr, sizeof(Mark), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw_errno("mmap");
    return new (memory) Mark{};
  }();
  return *mark;
}

}  // namespace

RuntimeCall::RuntimeCall(std::string_view name, Pace pace) {
  Mark& mark = shared_mark();
  mark.pace = pace;
  mark.name = {};
  name.copy(mark.name.data(), mark.name.size() - 1);
  ++mark.serial;
}

RuntimeCall::~RuntimeCall() { ++shared_mark().serial; }

void reset_runtime_calls() { shared_mark().serial = 0; }

std::optional<RuntimeCallSeen> runtime_call_under_way() {
  const Mark& mark = shared_mark();
  RuntimeCallSeen seen{mark.serial, mark.name.data(), mark.pace};
  if (seen.serial % 2 == 0 || seen.serial != mark.serial) return std::nullopt;
  return seen;
}

}  // namespace pa
