// Some binaries do not say what they take. A case that such a binary was never meant for would
// fail, so its types and limits are found by trial, and then pinned.
#pragma once

#include <functional>

#include "sweep/audit/case_space.hpp"

namespace pa::sweep::audit {

struct Calibration {
  Case pins;
  std::string note;  ///< Says what was assumed. Empty when the binary tells all.
};

/// Throws ToolError when no choice of types `passes`.
Calibration calibrate(const CaseSpace& space, const std::function<bool(const Case&)>& passes);

}  // namespace pa::sweep::audit
