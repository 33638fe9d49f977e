// What GPU runtimes, and the frameworks above them, print when a kernel fails.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "repro/case/verdict.hpp"

namespace pa {

struct RuntimeMessage {
  enum class Kind {
    memory_fault,
    illegal_instruction,
    trap,
    gpu_reset,  ///< May come from another process's fault, so it proves nothing.
    // The machine's fault or the runtime's, not the kernel's.
    out_of_resources,
    ecc_failure,
    refusal,  ///< Such as of a dispatch that needs more registers than the chip has.
  };

  Kind kind;
  std::string line;
  std::optional<uint64_t> address;  ///< Of the page, not the byte.

  bool blames_kernel() const {
    return kind == Kind::memory_fault || kind == Kind::illegal_instruction || kind == Kind::trap;
  }
  /// For a message that blames the kernel.
  Fault::Kind fault_kind() const;
};

std::optional<RuntimeMessage> runtime_message_in(std::string_view line);

/// The most telling message in a program's output: an ECC failure, else a fault with an address,
/// else a refusal, else the first that blames the kernel, else the first.
std::optional<RuntimeMessage> find_runtime_message(std::string_view output);

}  // namespace pa
