// One sentence for where a sweep fails, when there is a simple one.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sweep/store/sweep.hpp"

namespace pa::sweep {

/// "CRASH at bs 128 and qlen 3, at every ctx tried, and in no other cell." Among those of `cells`
/// that were judged, the ones that the sentence describes are exactly the ones whose kind is
/// `kind`. Empty when no short sentence does that.
std::string trigger_sentence(const Sweep& sweep, std::span<const size_t> cells,
                             std::string_view kind);

}  // namespace pa::sweep
