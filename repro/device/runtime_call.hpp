// Which call of a GPU's runtime is under way. It is kept in memory that a forked worker shares with
// its supervisor, which can then give each call a deadline, and name the one that a worker died in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pa {

/// Marks a call for as long as it lives. One thread makes them all, and they do not nest.
class RuntimeCall {
 public:
  /// Starting a runtime and loading a binary, which may have to be compiled, are slow.
  enum class Pace { quick, slow };

  RuntimeCall(std::string_view name, Pace pace);
  RuntimeCall(const RuntimeCall&) = delete;
  RuntimeCall& operator=(const RuntimeCall&) = delete;
  ~RuntimeCall();
};

struct RuntimeCallSeen {
  uint64_t serial = 0;  ///< Differs from one call to the next.
  std::string name;
  RuntimeCall::Pace pace = RuntimeCall::Pace::quick;
};

/// Comes before each fork of a worker.
void reset_runtime_calls();
std::optional<RuntimeCallSeen> runtime_call_under_way();

}  // namespace pa
