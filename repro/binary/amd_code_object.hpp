// An AMD code object: its target, its kernels' metadata, and its bytes as a loader lays them out.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "repro/binary/kernel_info.hpp"
#include "support/bytes.hpp"

namespace pa {

struct AmdCodeObject {
  std::string arch;  ///< Such as "gfx950", from the ELF header's flags.
  std::vector<KernelInfo> kernels;
};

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
