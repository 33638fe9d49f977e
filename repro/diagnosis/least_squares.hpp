// For tokens that get some weight, but not the one that their logits would give them.
#pragma once

#include "repro/diagnosis/evidence.hpp"

namespace pa {

/// How many weights fitted_with() chooses for each row: few enough that they fit little by chance.
int64_t fitted_weights(const Evidence& evidence, TokenSpan extra);

/// The query token's right rows, each mixed with the tokens of `extra` as best fits its output.
TokenRows fitted_with(Evidence& evidence, int64_t token, TokenSpan extra);

}  // namespace pa
