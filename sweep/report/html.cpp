// One page that needs no other file. It reads in full without its script, which adds the clicks.
#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "sweep/escape.hpp"
#include "sweep/report/cell_lists.hpp"
#include "sweep/report/dimension.hpp"
#include "sweep/report/formats.hpp"
#include "sweep/report/overview.hpp"
#include "sweep/report/page_assets.hpp"

namespace pa::sweep {
namespace {

/// Wider tables are drawn as small squares with no text.
constexpr size_t most_labelled_columns = 24;

class Page {
 public:
  Page(const Assessment& assessment, const Sink& sink) : assessment_(assessment), sink_(sink) {}

  void write(const Document& document) {
    for (const Block& block : document) {
      std::visit([&](const auto& each) { write(each); }, block);
    }
  }

  /// What the script shows for each cell that is on the page.
  void write_cell_data() {
    nlohmann::json cells = nlohmann::json::object();  // Json's objects are too slow for this many.
    for (const size_t cell : shown_) cells[std::to_string(cell)] = cell_data(cell);
    sink_(fmt::format("<script type=\"application/json\" id=\"cells\">{}</script>\n",
                      script_escaped(cells.dump())));
  }

 private:
  void write(const Heading& it) {
    sink_(fmt::format("<h{0}>{1}</h{0}>\n", it.level, xml_escaped(it.text)));
  }

  void write(const Paragraph& it) { sink_("<p>" + xml_escaped(it.text) + "</p>\n"); }
  void write(const Code& it) { sink_("<pre>" + xml_escaped(it.text) + "</pre>\n"); }

  void write(const Bullets& it) {
    sink_("<ul>\n");
    for (const std::string& item : it.items) sink_("<li>" + xml_escaped(item) + "</li>\n");
    sink_("</ul>\n");
  }

  void write(const Table& it) {
    const bool dense = it.header.size() > most_labelled_columns;
    sink_(fmt::format("<div class=\"scroll\"><table{}>\n<tr>", dense ? " class=\"dense\"" : ""));
    for (const std::string& name : it.header)
      sink_("<th><span>" + xml_escaped(name) + "</span></th>");
    for (const auto& row : it.rows) {
      sink_("</tr>\n<tr>");
      for (const Table::Entry& entry : row) write(entry);
    }
    sink_("</tr>\n</table></div>\n");
  }

  void write(const Table::Entry& entry) {
    const std::string text = xml_escaped(entry.text);
    if (!entry.cell) return sink_("<td>" + text + "</td>");
    shown_.push_back(*entry.cell);
    const auto& outcome = assessment_.sweep.outcomes[*entry.cell];
    sink_(fmt::format(R"(<td><button class="{} {}" data-cell="{}" title="{}">{}</button></td>)",
                      outcome ? lower(outcome->kind()) : "",
                      standing_name(assessment_.standing(*entry.cell)), *entry.cell, text, text));
  }

  std::vector<std::string> cell_data(size_t cell) const {
    const Sweep& sweep = assessment_.sweep;
    std::string status(standing_name(assessment_.standing(cell)));
    std::ranges::replace(status, '-', ' ');
    const Expectation* known = assessment_.expectation(cell);
    if (known != nullptr && !known->reason.empty()) status += ": " + known->reason;
    std::string detail = "This cell never finished.";
    if (const auto& outcome = sweep.outcomes[cell]) {
      detail = !outcome->detail.empty()
                   ? outcome->detail
                   : fmt::format("{}  {}\n    {}", outcome->label, outcome->reason,
                                 device_text(outcome->setting->device));
    }
    const std::string name = assessment_.label(cell) + " at " + cell_name(sweep.plan, cell);
    return texts_of(std::array{name, status, detail, sweep.command(cell)}, printable);
  }

  const Assessment& assessment_;
  const Sink& sink_;
  std::vector<size_t> shown_;
};

Document runs_of(const Sweep& sweep) {
  Bullets runs;
  for (const RunInfo& run : sweep.runs) {
    runs.items.push_back(fmt::format("started {} on {} by {}{}", run.started, run.host, run.tool,
                                     run.shard.count > 1 ? ", shard " + run.shard.text() : ""));
  }
  return {runs};
}

}  // namespace

void write_html(const Assessment& assessment, const ReportOptions& options, const Sink& sink) {
  const Sweep& sweep = assessment.sweep;
  Document summary = summary_of(assessment);
  const std::string conclusion = std::get<Paragraph>(summary.back()).text;
  summary.pop_back();
  sink(fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
<main>
<h1>{0}</h1>
<p class="conclusion exit-{2}">{3}</p>
)",
                   xml_escaped(title_of(sweep)), page_style, assessment.exit_code(),
                   xml_escaped(conclusion)));
  Layout layout = options.layout;
  layout.spacious = true;
  Page page(assessment, sink);
  page.write(summary);
  sink(R"(<p class="legend"><span class="ok">OK</span> <span class="crash">CRASH</span>
<span class="wrong">WRONG</span> <span class="hang">HANG</span> <span class="flaky">FLAKY</span>
<span class="crash known">known</span> <span class="ok stopped-failing">stopped failing</span>
<span class="skip">SKIP</span> <span class="error">ERROR</span> <span class="missing">MISSING</span>
Click a cell for its fault and its command.</p>
)");
  page.write(tables_of(assessment, layout));
  page.write(cell_lists_of(assessment, options.most_commands));
  page.write(setting_of(sweep));
  page.write(runs_of(sweep));
  sink(R"(</main>
<aside id="panel" aria-live="polite" hidden>
<button id="close" aria-label="Close">&times;</button>
<h2 id="name"></h2><p id="status"></p><pre id="detail"></pre><pre id="command"></pre>
<button id="copy">Copy the command</button>
</aside>
)");
  page.write_cell_data();
  sink(fmt::format("<script>{}</script>\n</html>\n", page_script));
}

}  // namespace pa::sweep
