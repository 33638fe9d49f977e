// What a record shows to be wrong, in a form that does not change with the shape.
#pragma once

#include "repro/case/signature.hpp"

namespace pa::sweep::audit {

struct Symptom {
  enum class Kind {
    wrong_rows,  ///< Wrong values or NaN: one fault gives either, by what it happens to read.
    unwritten_rows,
    stop,  ///< Anything that is found of the call as a whole: a crash, a hang, a race.
  };

  Kind kind = Kind::stop;
  Signature signature;  ///< Of a stop.

  bool is_stop() const { return kind == Kind::stop; }
  bool is_like(const Symptom& other) const;
};

/// A symptom, and where in the batch it is.
struct Sign {
  Symptom symptom;
  std::optional<size_t> sequence;  ///< A stop has none.
};

/// None for a record that is no finding.
std::vector<Sign> signs_in(const Record& record);

/// "reads past Q", "NaN output": what the finding in `record` is, with no figure.
std::string effect_in(const Record& record);

/// The cause that its numbers show, or else the first note that names one, or "".
std::string likely_cause_in(const Record& record);

}  // namespace pa::sweep::audit
