// What a binary says about one of its kernels, whoever compiled it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pa {

struct KernelArgument {
  std::string name;  ///< Empty where the compiler kept none.
  uint32_t offset = 0;
  uint32_t size = 0;
  std::string kind;  ///< AMD's `.value_kind`, such as "global_buffer"; empty when unknown.

  /// Filled by the runtime, not by the caller.
  bool is_hidden() const { return kind.starts_with("hidden_"); }
  bool is_pointer() const { return kind == "global_buffer"; }
};

struct KernelInfo {
  std::string symbol;
  bool lists_arguments = true;  ///< False where the format says nothing of them.
  std::vector<KernelArgument> arguments;
  uint32_t argument_bytes = 0;    ///< Hidden arguments included.
  uint32_t lds_bytes = 0;         ///< Static LDS, or shared memory, for each workgroup.
  uint32_t scratch_bytes = 0;     ///< For each thread.
  uint32_t max_threads = 0;       ///< In a workgroup; 0 when the binary does not say.
  uint32_t required_threads = 0;  ///< 0 when any number will do.
  uint32_t vgprs = 0;
  uint32_t agprs = 0;
  uint32_t sgprs = 0;
  uint64_t descriptor = 0;  ///< AMD only: the address of the `.kd` symbol.
  uint64_t code_begin = 0;  ///< AMD only: the addresses of the kernel's function.
  uint64_t code_end = 0;
};

}  // namespace pa
