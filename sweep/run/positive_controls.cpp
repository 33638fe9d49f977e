#include "sweep/run/positive_controls.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace pa::sweep {

void PositiveControls::cover(const Case& c) {
  for (const DeviceChoice& device : scheduler_.devices_for(c)) {
    if (device.kind == DeviceKind::host) continue;  // No specimen is built for it.
    // With slack, or with only some tensors guarded, the placement promises less.
    if (c.slack == 0 && c.guard.empty()) {
      if (c.placement == Placement::guard_end) {
        add(c, device, "specimen:q-overread", Verdict::crash);
      } else if (c.placement == Placement::guard_start) {
        add(c, device, "specimen:q-underread", Verdict::crash);
      }
    }
    if (c.check != CheckLevel::off) add(c, device, "specimen:unwritten-rows", Verdict::wrong);
  }
}

void PositiveControls::add(const Case& like, const DeviceChoice& device, const char* specimen,
                           Verdict expected) {
  const auto is_same = [&](const PlantedFault& other) {
    return other.c.kernel == specimen && other.c.device == device && other.c.arch == like.arch;
  };
  if (std::ranges::any_of(controls_, is_same)) return;
  Case planted;
  planted.bs = 1;
  planted.ctx = 16;
  planted.qlen = 3;
  planted.n_repeat = 1;
  planted.kernel = specimen;
  planted.arch = like.arch;
  planted.device = device;
  planted.placement = like.placement;
  controls_.push_back({planted, expected});
}

void PositiveControls::run(Journal& journal) {
  const auto waiting = std::span(controls_).subspan(std::exchange(done_, controls_.size()));
  const auto store = [&](size_t i, const Result& result) {
    journal.append(
        json_line(result.json({{"id", id_text(cell_id(waiting[i].c, Role::control))},
                               {"role", "control"},
                               {"expected", std::string(verdict_name(waiting[i].expected))}})));
  };
  scheduler_.run({.count = waiting.size(),
                  .case_of = [&](size_t i) { return waiting[i].c; },
                  .on_result = store,
                  .alone = true});
}

}  // namespace pa::sweep
