// What a report for people says of hazards. A shipped binary has hundreds, so it counts them, and
// lists only those that have changed.
#pragma once

#include "sweep/audit/report/assessment.hpp"
#include "sweep/report/document.hpp"

namespace pa::sweep::audit {

/// Each kind with its count, then the fixed ones and the new ones.
Document hazards_of(const Assessment& assessment);

/// "138", or "140; 2 new"; empty for none.
std::string hazard_count_text(const BinaryResult& binary);

/// "2 new hazards in 1 binary", and the same of fixed ones.
std::vector<std::string> hazard_change_texts(const Assessment& assessment);

/// "new: lds-read-wait at 0xd6c8: ...".
std::string hazard_text(const Hazard& hazard);

/// That of the first few new ones, and of the first few fixed ones.
std::vector<std::string> changed_hazard_texts(const BinaryResult& binary);

}  // namespace pa::sweep::audit
