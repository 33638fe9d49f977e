// Small string helpers.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pa {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
/// True for what an identifier is made of.
bool is_word_letter(char letter);

/// With each `from` replaced by `to`.
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// "--Batch_Size" as "batch-size": the form in which names of flags and keys are compared.
std::string plain_name(std::string_view typed);

/// The pieces between any of `separators`, trimmed. Empty pieces are dropped.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string join(std::span<const std::string> pieces, std::string_view separator);

/// What `spell`, a function or a member, makes of each item.
template <class Items, class Spell>
std::vector<std::string> texts_of(const Items& items, Spell spell) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(std::invoke(spell, item));
  return texts;
}

/// Each once, in the order in which they first come. Empty ones are dropped.
std::vector<std::string> distinct(const std::vector<std::string>& texts);

/// "a", "a and b", "a, b and c".
std::string prose_list(std::vector<std::string> items, std::string_view last_link = "and");

/// 6144 as "6,144".
std::string with_commas(int64_t number);
/// "1 byte", "2,048 bytes".
std::string count_of(int64_t number, std::string_view noun);
/// "512 bytes", "16.0 MiB".
std::string human_bytes(uint64_t bytes);

/// One word that a POSIX shell reads back as `text`.
std::string shell_quote(std::string_view text);

/// True when one letter more, less or other, or two swapped, make `word` of `known`.
bool is_slip_for(std::string_view word, std::string_view known);

/// "; did you mean 'x'?" for the candidate that `word` most resembles, or "" when none does.
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

}  // namespace pa
