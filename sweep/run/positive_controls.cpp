#include "sweep/run/positive_controls.hpp"

#include <algorithm>

namespace pa::sweep {

std::vector<PositiveControl> positive_controls_for(const Plan& plan, std::span<const size_t> cells,
                                                   Scheduler& scheduler) {
  std::vector<PositiveControl> controls;
  for (const size_t cell : cells) {
    const Case c = plan.case_of(cell);
    for (const DeviceChoice& device : scheduler.devices_for(c)) {
      if (device.kind == DeviceKind::host) continue;  // No specimen is built for it.
      const auto add = [&](const char* specimen, Placement placement, Verdict expected) {
        const auto is_same = [&](const PositiveControl& other) {
          return other.c.kernel == specimen && other.c.device == device && other.c.arch == c.arch;
        };
        if (std::ranges::any_of(controls, is_same)) return;
        Case planted;
        planted.bs = 1;
        planted.ctx = 16;
        planted.qlen = 3;
        planted.n_repeat = 1;
        planted.kernel = specimen;
        planted.arch = c.arch;
        planted.device = device;
        planted.placement = placement;
        controls.push_back({planted, expected});
      };
      // With slack, or with only some tensors guarded, the placement promises less.
      if (c.slack == 0 && c.guard.empty()) {
        if (c.placement == Placement::guard_end) {
          add("specimen:q-overread", c.placement, Verdict::crash);
        } else if (c.placement == Placement::guard_start) {
          add("specimen:q-underread", c.placement, Verdict::crash);
        }
      }
      if (c.check != CheckLevel::off) add("specimen:unwritten-rows", c.placement, Verdict::wrong);
    }
  }
  return controls;
}

}  // namespace pa::sweep
