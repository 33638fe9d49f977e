// The families of guesses. Each hands its own to Evidence::weigh(), the most modest first.
#pragma once

#include "repro/diagnosis/evidence.hpp"

namespace pa {

/// The mask, the window or the context ends in the wrong place, or nowhere.
void guess_at_edges(Evidence& evidence);
/// An option is ignored, or the K and V are those of another head or sequence.
void guess_variants(Evidence& evidence);
/// Some tokens in a row are lost, or read from elsewhere.
void guess_at_ranges(Evidence& evidence);
void guess_factor(Evidence& evidence);
void guess_other_rows(Evidence& evidence);

}  // namespace pa
