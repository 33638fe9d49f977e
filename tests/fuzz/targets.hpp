// The parsers that this project wrote, each as a function of arbitrary bytes.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace pa::test {

/// Each returns, or throws pa::Error. Anything else is a fault.
const std::map<std::string, void (*)(std::string_view)>& fuzz_targets();

}  // namespace pa::test
