// A sweep as a page.
#include <algorithm>

#include <fmt/core.h>

#include "support/text.hpp"
#include "sweep/report/cell_lists.hpp"
#include "sweep/report/dimension.hpp"
#include "sweep/report/formats.hpp"
#include "sweep/report/overview.hpp"
#include "sweep/report/page.hpp"

namespace pa::sweep {
namespace {

constexpr const char* legend = R"(<span class="ok">OK</span> <span class="crash">CRASH</span>
<span class="wrong">WRONG</span> <span class="hang">HANG</span> <span class="flaky">FLAKY</span>
<span class="crash known">known</span> <span class="ok stopped-failing">stopped failing</span>
<span class="skip">SKIP</span> <span class="error">ERROR</span> <span class="missing">MISSING</span>
Click a cell for its fault and its command.)";

CellView view_of(const Assessment& assessment, size_t cell) {
  const Sweep& sweep = assessment.sweep;
  const auto& outcome = sweep.outcomes[cell];
  const std::string standing(standing_name(assessment.standing(cell)));
  CellView view{.classes = (outcome ? lower(outcome->kind()) : "") + " " + standing,
                .name = assessment.label(cell) + " at " + cell_name(sweep.plan, cell),
                .status = replaced(standing, "-", " "),
                .detail = outcome ? outcome->detail : "This cell never finished.",
                .command = sweep.command(cell)};
  const Expectation* known = assessment.expectation(cell);
  if (known != nullptr && !known->reason.empty()) view.status += ": " + known->reason;
  if (view.detail.empty()) {
    view.detail = fmt::format("{}  {}\n    {}", outcome->label, outcome->reason,
                              device_text(outcome->setting->device));
  }
  return view;
}

}  // namespace

void write_html(const Assessment& assessment, const ReportOptions& options, const Sink& sink) {
  const Sweep& sweep = assessment.sweep;
  Layout layout = options.layout;
  layout.spacious = true;
  Document body = tables_of(assessment, layout);
  append(body, cell_lists_of(assessment, options.brief));
  append(body, setting_of(sweep));
  body.emplace_back(Bullets{texts_of(sweep.runs, run_text)});
  write_page({title_of(sweep), assessment.exit_code(), summary_of(assessment), legend,
              std::move(body), [&](size_t cell) { return view_of(assessment, cell); }},
             sink);
}

}  // namespace pa::sweep
