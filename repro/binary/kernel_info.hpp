// What a binary says about one of its kernels, whoever compiled it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pa {

struct KernelArgument {
  std::string name;  ///< Empty where the compiler kept none.
  uint32_t offset = 0;
  uint32_t size = 0;
  std::string kind;  ///< AMD's `.value_kind`, such as "global_buffer"; empty when unknown.
  /// From a C++ signature or Triton's IR: "i32", "fp32", "*bf16", or a type's own name. Else empty.
  std::string type;
  int64_t multiple_of = 1;          ///< Triton compiled it for such values alone.
  bool has_32_bit_offsets = false;  ///< And for a tensor of less than 2 GiB.
  bool is_appended = false;         ///< Triton's launcher adds it, for scratch memory.

  /// Filled by the runtime, not by the caller.
  bool is_hidden() const { return kind.starts_with("hidden_"); }
  bool is_pointer() const { return kind == "global_buffer" || type.starts_with('*'); }
};

/// What an entry of Triton's cache adds to its binary.
struct TritonInfo {
  uint32_t shared_bytes = 0;
  bool needs_runtime = false;  ///< For clusters or scratch memory, which only Triton sets up.
  std::string source;          ///< The IR before it was optimised, if that names its values.
};

struct KernelInfo {
  std::string symbol;
  std::string name;             ///< The symbol, demangled.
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
  std::optional<TritonInfo> triton;

  bool is_mangled() const { return symbol.starts_with("_Z"); }
  bool names_arguments() const { return !arguments.empty() && !arguments.front().name.empty(); }
  bool has_argument(const std::string& wanted) const {
    return std::ranges::count(arguments, wanted, &KernelArgument::name) > 0;
  }
  /// How many the caller passes: all but the hidden ones.
  int64_t passed_arguments() const {
    return std::ranges::count(arguments, false, &KernelArgument::is_hidden);
  }
};

}  // namespace pa
