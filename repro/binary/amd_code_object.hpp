// An AMD code object: its target, its kernels' metadata, and its bytes as a loader lays them out.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "repro/binary/kernel_info.hpp"
#include "repro/binary/target.hpp"
#include "support/bytes.hpp"

namespace pa {

struct AmdCodeObject {
  Target target;
  std::vector<KernelInfo> kernels;
};

/// From the ELF header alone. Throws ToolError for any other file.
Target amd_target_of(ByteView file);

/// Validates the whole file, since HIP's loader takes no length. Throws ToolError with the cause.
AmdCodeObject read_amd_code_object(ByteView file);

struct LoadedCode {
  Bytes bytes;  ///< Byte i is the file's virtual address i.
  uint64_t code_begin = 0;
  uint64_t code_end = 0;
};

/// Lays out the segments and applies the relocations for `load_address`.
LoadedCode load_amd_code_object(ByteView file, uint64_t load_address);

}  // namespace pa
