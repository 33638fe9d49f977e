// The attention of a Hugging Face model, from its config.json.
#pragma once

#include <cstdint>
#include <string>

#include "repro/intake/reading.hpp"

namespace pa {

/// For one of `ranks` that share the heads out, as vLLM does it. The file seldom decides the type
/// of the KV cache, and then there is no flag for it. Throws UsageError.
Reading read_model(std::string_view text, int64_t ranks);

}  // namespace pa
