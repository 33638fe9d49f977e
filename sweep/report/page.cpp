#include "sweep/report/page.hpp"

#include <array>
#include <span>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "sweep/escape.hpp"
#include "sweep/report/page_assets.hpp"

namespace pa::sweep {
namespace {

/// Wider tables are drawn as small squares with no text.
constexpr size_t most_labelled_columns = 24;

class BlockWriter {
 public:
  BlockWriter(const Page& page, const Sink& sink) : page_(page), sink_(sink) {}

  void write_all(std::span<const Block> blocks) {
    for (const Block& block : blocks) {
      std::visit([&](const auto& each) { write(each); }, block);
    }
  }

  /// What the script shows for each cell that is on the page.
  void write_cell_data() const {
    sink_(fmt::format("<script type=\"application/json\" id=\"cells\">{}</script>\n",
                      script_escaped(cells_.dump())));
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
    const CellView view = page_.view_of(*entry.cell);
    cells_[std::to_string(*entry.cell)] =
        texts_of(std::array{view.name, view.status, view.detail, view.command}, printable);
    sink_(fmt::format(R"(<td><button class="{}" data-cell="{}" title="{}">{}</button></td>)",
                      view.classes, *entry.cell, text, text));
  }

  const Page& page_;
  const Sink& sink_;
  nlohmann::json cells_ = nlohmann::json::object();  // Json's objects are too slow for this many.
};

}  // namespace

void write_page(const Page& page, const Sink& sink) {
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
                   xml_escaped(page.title), page_style, page.exit_code,
                   xml_escaped(std::get<Paragraph>(page.summary.back()).text)));
  BlockWriter writer(page, sink);
  writer.write_all(std::span(page.summary).first(page.summary.size() - 1));
  sink(fmt::format("<p class=\"legend\">{}</p>\n", page.legend));
  writer.write_all(page.body);
  sink(R"(</main>
<aside id="panel" aria-live="polite" hidden>
<button id="close" aria-label="Close">&times;</button>
<h2 id="name"></h2><p id="status"></p><pre id="detail"></pre><pre id="command"></pre>
<button id="copy">Copy the command</button>
</aside>
)");
  writer.write_cell_data();
  sink(fmt::format("<script>{}</script>\n</html>\n", page_script));
}

}  // namespace pa::sweep
