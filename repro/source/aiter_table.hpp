// Which binary AITER's launcher, csrc/py_itfs_cu/asm_pa.cu, takes for a case.
#pragma once

#include <string>
#include <string_view>

#include "repro/case/case.hpp"

namespace pa {

/// The file name, from the text of `pa_asm.csv`. Throws Unsupported when AITER has no such kernel.
std::string aiter_choice(std::string_view table, const Case& c);

}  // namespace pa
