// What a C++ kernel's mangled name tells.
#pragma once

#include <string>
#include <string_view>

#include "repro/binary/kernel_info.hpp"

namespace pa {

/// Sets the kernel's name, and the types of its arguments where the name has them.
void read_signature(KernelInfo& kernel);

/// Without the spaces in which demanglers differ: "f<a<b>>(int const*,int)".
std::string compact(std::string_view name);

/// "ns::decode" for "void ns::decode<float, 128>(float*)".
std::string base_name(std::string_view name);

}  // namespace pa
