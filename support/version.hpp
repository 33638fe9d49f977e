#pragma once

#include <string_view>

namespace pa {

/// The release and the commit that it was built from, such as "0.2.0 (3f2a9c1d7e)".
std::string_view version();

}  // namespace pa
