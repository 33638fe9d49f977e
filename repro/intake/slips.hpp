// Slips in a pasted line. To pass over one would be to run another case than the one that was
// meant, so each function throws UsageError when it finds one.
#pragma once

#include "repro/intake/line.hpp"

namespace pa {

/// For a known name, from token `first` on, that is assigned no value of its kind.
void refuse_unreadable(const Line& line, size_t first, const Phrase& name, const Meaning& meaning);

/// For an unknown name of one word that is assigned a value.
void refuse_misspelling(const Line& line, const Phrase& name);

}  // namespace pa
