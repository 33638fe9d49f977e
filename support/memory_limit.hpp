#pragma once

#include <cstdint>
#include <string>

namespace pa {

/// The bytes that this process can use before Linux kills it: the machine's memory, or the limit of
/// its container or batch job where that is less. It is read once.
uint64_t memory_limit();

/// The same, read anew from the `proc` and `sys` under `root`.
uint64_t memory_limit(const std::string& root);

}  // namespace pa
