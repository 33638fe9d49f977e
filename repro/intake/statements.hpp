// What the words of a line say, one by one, before they are weighed against each other.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "repro/intake/spellings.hpp"

namespace pa {

struct Statement {
  std::string quantity;
  std::vector<std::string> values;
  std::string typed;  ///< The words that say it.
  Firmness firmness = Firmness::firm;
  bool is_plain = true;  ///< Nobody needs to be told how it was read.
};

struct Statements {
  std::vector<Statement> found;
  std::vector<std::pair<std::string, const Ambiguity*>> doubts;  ///< With the words as typed.
  std::vector<std::string> passed_over;
};

/// `is_mla` is what flags and files have said. Throws UsageError for a name that is nearly a known
/// one, and for a size or type that is set to what cannot be read.
Statements statements_in(std::string_view line, bool is_mla);

}  // namespace pa
