// A sweep's report for people, in the parts that the text, Markdown and HTML formats arrange.
#pragma once

#include "support/json.hpp"
#include "sweep/report/pivot.hpp"

namespace pa::sweep {

std::string title_of(const Sweep& sweep);

/// The counts, the triggers and the conclusion.
Document summary_of(const Assessment& assessment);
/// One table for each grid, one for the single cases and one for the controls.
Document tables_of(const Assessment& assessment, const Layout& layout);
/// What ran where, and how closely it was watched.
Document setting_of(const Sweep& sweep);

/// Whether its planted fault was caught.
std::string positive_control_text(const Outcome& control);
Json positive_controls_to_json(const std::vector<Outcome>& controls);

/// "a, b and 3 more".
std::string first_few(std::vector<std::string> texts);

/// Where the longest stretches of code that did not run are.
std::string longest_gaps_text(KernelCoverage kernel);
/// The share of its instructions that ran, and then `gaps`, which says where the others are.
std::string coverage_text(const KernelCoverage& kernel, const std::string& gaps);

/// "started WHEN on HOST by TOOL".
std::string run_text(const RunInfo& run);

/// "PASSED: ...", "FAILED: ..." or "INCOMPLETE: ...", by the exit code.
std::string conclusion_text(int code, const std::vector<std::string>& parts);

/// "NAME (gfx950, sha256 0123456789ab, commit 0123456789)".
std::string kernel_text(const KernelIdentity& kernel);

}  // namespace pa::sweep
