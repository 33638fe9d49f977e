#include "repro/intake/slips.hpp"

#include <cctype>

#include "support/errors.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// Shorter names are one letter away from too many others.
constexpr size_t shortest_misspelling = 4;
/// People give these to other things too.
constexpr std::string_view vague_names = "b c d h n q s kv query kvcache precision seq";

/// True for a variable in code, and for a word that leaves the choice open.
bool stands_for_value(const Line& line, size_t at) {
  const Token& word = line.token(at);
  if (word.is_flag() || word.is_one_of("none auto null") || line.token(at + 1).key == "(")
    return true;
  const bool is_compound = word.text.find_first_of("_.") != std::string::npos;
  return std::isalpha(static_cast<unsigned char>(word.text[0])) != 0 &&
         (is_compound || word.key.size() == 1 || !line.meanings_of({word.key, at + 1}).empty());
}

}  // namespace

void refuse_unreadable(const Line& line, size_t first, const Phrase& name, const Meaning& meaning) {
  const size_t at = line.value_after(name);
  const Token& value = line.token(at);
  if (meaning.quantity.empty() || is_among(name.key, vague_names)) return;
  const bool wants_number = meaning.kind == ValueKind::number;
  if (wants_number && (value.is_number() || (value.key == "[" && line.token(at + 1).is_number())))
    throw UsageError("'{}' is given as a formula; write its value", line.text_of(first, name.end));
  if (!(wants_number || meaning.kind == ValueKind::type) || !value.is_word() ||
      stands_for_value(line, at))
    return;
  throw UsageError("in '{}', '{}' is not a {}", line.text_of(first, at + 1), value.text,
                   wants_number ? "number" : "type such as bf16 or fp8");
}

void refuse_misspelling(const Line& line, const Phrase& name) {
  const std::string& typed = line.token(name.end - 1).text;
  // BLOCK_SIZE_M is a name of its own.
  const bool has_tag = regex_matches("_[A-Za-z]$", typed);
  if (name.key.size() < shortest_misspelling || has_tag || !line.meanings_of(name).empty()) return;
  for (const Field& each : fields()) {
    std::vector<std::string> names = each.aliases;
    names.push_back(each.name);
    for (const std::string& known : names) {
      // With another first letter it is another thing: patch_size, o_stride.
      if (may_come_from_prose(each) && known[0] == name.key[0] &&
          is_slip_for(name.key, replaced(known, "-", "")))
        throw UsageError("unknown field '{}'; did you mean '{}'?", typed, known);
    }
  }
}

}  // namespace pa
