// From one failing case to everything that a bug report needs.
#pragma once

#include "sweep/report/document.hpp"
#include "sweep/triage/commits.hpp"
#include "sweep/triage/controls.hpp"
#include "sweep/triage/disassembly.hpp"
#include "sweep/triage/reach.hpp"

namespace pa::sweep {

struct Triage {
  Result original;
  Result smallest;
  std::optional<Reach> reach;
  std::vector<Control> controls;
  std::vector<Influence> influences;
  Disassembly disassembly;
  std::optional<FaultCommits> commits;
  int64_t trials_each = 1;
  int64_t processes = 0;

  /// The tensor at fault, or "".
  std::string buffer() const;
  Document document() const;
  Json json() const;
};

/// Throws ToolError when the case does not fail in any of `trials` runs.
Triage triage(Scheduler& scheduler, const Case& failing, int64_t trials);

}  // namespace pa::sweep
