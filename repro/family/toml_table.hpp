// Reads a TOML table strictly: a key that nobody asks for is an error, and each error has its line.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <toml++/toml.h>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {

/// "file:line"
inline std::string origin_of(const toml::node& node) {
  const auto& source = node.source();
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

/// Runs `step`, and adds the node's place to a UsageError from it.
template <class Step>
auto at_node(const toml::node& node, Step step) {
  try {
    return step();
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", origin_of(node), error.what());
  }
}

/// A string, number or boolean, as text.
inline std::string text_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{:#}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "1" : "0";
  throw UsageError("{}: expected a string or a number", origin_of(node));
}

/// The elements of an array; a single value stands for an array of one, and null for none.
inline std::vector<const toml::node*> items_of(const toml::node* node) {
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> items;
  for (const toml::node& item : *node->as_array()) items.push_back(&item);
  return items;
}

inline const toml::table& table_of(const toml::node& node) {
  if (!node.is_table()) throw UsageError("{}: expected a table", origin_of(node));
  return *node.as_table();
}

/// In the order of the file; toml++ keeps them in that of the alphabet.
inline std::vector<std::pair<std::string, const toml::node*>> entries_of(const toml::node* node) {
  std::vector<std::pair<std::string, const toml::node*>> entries;
  if (node == nullptr) return entries;
  for (const auto& [key, value] : table_of(*node)) entries.emplace_back(key.str(), &value);
  std::ranges::sort(entries, {}, [](const auto& entry) {
    return std::pair(entry.second->source().begin.line, entry.second->source().begin.column);
  });
  return entries;
}

class TomlTable {
 public:
  TomlTable(const toml::node& node, const std::vector<std::string>& keys) : table_(table_of(node)) {
    for (const auto& [key, value] : table_) {
      const std::string name = plain_name(key.str());
      if (find(name) != &value) throw UsageError("{}: '{}' is given twice", origin_of(value), name);
      if (std::ranges::count(keys, name) > 0) continue;
      const std::string hint = suggestion(key.str(), keys);
      throw UsageError("{}: unknown key '{}'{}", origin_of(value), key.str(),
                       hint.empty() ? "; the keys here are " + join(keys, ", ") : hint);
    }
  }

  /// Null when the key is absent.
  const toml::node* find(std::string_view name) const {
    for (const auto& [key, value] : table_) {
      if (plain_name(key.str()) == name) return &value;
    }
    return nullptr;
  }

  const toml::node& at(std::string_view name) const {
    if (const toml::node* node = find(name)) return *node;
    throw UsageError("{}: '{}' is missing", origin_of(table_), name);
  }

  std::string text(std::string_view name) const {
    const toml::node* node = find(name);
    return node != nullptr ? text_of(*node) : "";
  }

  std::vector<std::string> texts(std::string_view name) const {
    std::vector<std::string> result;
    for (const toml::node* item : items_of(find(name))) result.push_back(text_of(*item));
    return result;
  }

 private:
  const toml::table& table_;
};

}  // namespace pa
