// An audit's report for people, in the parts that the text, Markdown and HTML formats arrange.
#pragma once

#include "sweep/audit/report/assessment.hpp"
#include "sweep/report/document.hpp"

namespace pa::sweep::audit {

/// The counts and the conclusion.
Document summary_of(const Assessment& assessment);

/// One entry for each fault.
Document faults_of(const Assessment& assessment);

/// A row for each binary, with its place in Assessment::listed() as the cell. Then their notes,
/// the code that was not reached, the binaries that were left out, and what ran.
Document binaries_of(const Assessment& assessment);

/// The label of its first finding that counts; else "new hazard", "INCOMPLETE", "not run", "no new
/// finding" or "OK".
std::string verdict_of(const BinaryResult& binary);

/// "fixed: CRASH@0 reads up to 2,048 bytes past Q".
std::string finding_text(const Finding& finding);

}  // namespace pa::sweep::audit
