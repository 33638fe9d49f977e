// NVIDIA's three formats, read far enough to name the kernels and check their arguments.
#pragma once

#include <string_view>

#include <elf.h>

#include "repro/binary/binary.hpp"

namespace pa {

bool is_fatbin(std::string_view content);
bool is_ptx(std::string_view content);
bool is_cubin_kernel(const Elf64_Sym& symbol);

// Each of these throws ToolError on damage.
Binary read_cubin(const SharedBytes& content);
Binary read_ptx(const SharedBytes& file);
std::vector<KernelInfo> cubin_kernels(std::string_view content);
std::vector<KernelInfo> ptx_kernels(std::string_view content);

/// Each cubin and each PTX of the fatbins that follow one another, as in `.nv_fatbin`.
std::vector<Binary> binaries_of_fatbins(const SharedBytes& content);
/// The same, except that a file of one fatbin is one binary.
std::vector<Binary> read_fatbin_file(const SharedBytes& content);

}  // namespace pa
