// The neighbours of a failing case, and what they show about each field.
#pragma once

#include "repro/case/fields.hpp"
#include "sweep/triage/prober.hpp"

namespace pa::sweep {

struct Control {
  /// The field that it is evidence on. Null when it changes several.
  const Field* field = nullptr;
  std::string change;  ///< "qlen 4, ctx 4"
  Case c;
  Result result;
  bool same_fault = false;
};

/// Runs each field one step either way, the same query tokens factored otherwise, the sibling
/// types, each option switched off and, for a crash, the other placements.
std::vector<Control> run_controls(Prober& prober, const Record& smallest);

/// The binary that `other` ran, or else the kernel, if that is not the one of `own`. Else "".
std::string other_code_in(const Record& other, const Record& own);

/// Only what ran: values are listed, and nothing is said of those between them.
struct Influence {
  const Field* field = nullptr;
  std::vector<std::string> fails_at;
  std::vector<std::string> passes_at;
  std::vector<std::string> fails_otherwise_at;
  /// Of those last two, the values at which other code ran, each with the name of that.
  std::vector<std::pair<std::string, std::string>> other_code;

  bool matters() const { return !passes_at.empty() || !fails_otherwise_at.empty(); }
  bool was_varied() const { return matters() || fails_at.size() > 1; }
};

/// `original` has the same fault as `smallest`, so its values count as failing.
std::vector<Influence> influences(const std::vector<Control>& controls, const Record& smallest,
                                  const Case& original);

}  // namespace pa::sweep
