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
    gpu_reset,         ///< May come from another process's fault, so it proves nothing.
    out_of_resources,  ///< The machine's fault, not the kernel's.
  };

  Kind kind;
  std::string line;
  std::optional<uint64_t> address;  ///< Of the page, not the byte.

  bool blames_kernel() const { return kind != Kind::gpu_reset && kind != Kind::out_of_resources; }
  /// For a message that blames the kernel.
  Fault::Kind fault_kind() const;
};

std::optional<RuntimeMessage> runtime_message_in(std::string_view line);

/// The most telling message in a program's output: one with an address, else the first that
/// blames the kernel, else the first.
std::optional<RuntimeMessage> find_runtime_message(std::string_view output);

}  // namespace pa
