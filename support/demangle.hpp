#pragma once

#include <string>

namespace pa {

/// A C++ symbol as c++filt prints it. Any other comes back as it is.
std::string demangled(const std::string& symbol);

/// The same without its result and its parameters: "ns::decode<float, 128>". It is for messages,
/// so one of several kilobytes is cut short.
std::string short_name(const std::string& symbol);

}  // namespace pa
