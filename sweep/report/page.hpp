// One HTML page that needs no other file. It reads in full without its script, which adds the
// clicks.
#pragma once

#include <functional>

#include "support/json.hpp"
#include "sweep/report/document.hpp"

namespace pa::sweep {

/// What a table's entry that has a cell looks like, and what a click on it shows.
struct CellView {
  std::string classes;  ///< Of page.css.
  std::string name;
  std::string status;
  std::string detail;
  std::string command;
};

struct Page {
  std::string title;
  int exit_code = 0;
  Document summary;    ///< Its last block is the conclusion, which goes on top.
  const char* legend;  ///< In HTML.
  Document body;
  std::function<CellView(size_t cell)> view_of;
};

void write_page(const Page& page, const Sink& sink);

}  // namespace pa::sweep
