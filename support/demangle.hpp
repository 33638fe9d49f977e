#pragma once

#include <string>

namespace pa {

/// A C++ symbol as c++filt prints it. Any other comes back as it is.
std::string demangled(const std::string& symbol);

}  // namespace pa
