// Every format of `pa-sweep report`, behind one signature.
#pragma once

#include <span>
#include <string_view>

#include "support/json.hpp"
#include "sweep/report/pivot.hpp"

namespace pa::sweep {

struct ReportOptions {
  Layout layout;
  bool brief = false;  ///< Shorter lists of commands, for a terminal.
  bool colour = false;
};

struct Format {
  std::string_view name;
  void (*write)(const Assessment&, const ReportOptions&, const Sink&);
};

std::span<const Format> formats();
/// In any letter case, and by its usual file ending too. Throws UsageError.
const Format& format_named(std::string_view name);

void write_html(const Assessment& assessment, const ReportOptions& options, const Sink& sink);

/// Writes to standard output.
void print_report(const Format& format, const Assessment& assessment, const ReportOptions& options);

}  // namespace pa::sweep
