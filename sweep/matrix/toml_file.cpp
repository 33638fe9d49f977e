// Reads a matrix from TOML. Keys are compared as flags are: in any letter case, with - or _.
#include <algorithm>
#include <filesystem>

#include <toml++/toml.h>

#include "repro/case/signature.hpp"
#include "repro/case/spelling.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "sweep/matrix/matrix.hpp"

namespace pa::sweep {
namespace {

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "yes" : "no";
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  throw UsageError("expected a number, true, false or text in quotes");
}

/// An array as pa-repro takes a list: "[[1,213],[3,16]]".
std::string list_text(const toml::node& node) {
  if (!node.is_array()) return scalar_text(node);
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) items.push_back(list_text(item));
  return "[" + join(items, ",") + "]";
}

std::vector<const toml::node*> one_or_many(const toml::node& node) {
  if (!node.is_array()) return {&node};
  std::vector<const toml::node*> items;
  for (const toml::node& item : *node.as_array()) items.push_back(&item);
  if (items.empty()) throw UsageError("the array is empty");
  return items;
}

/// True for `seq-lens = [[1, 213], [3, 16]]`, which is one batch and not an axis of two.
bool is_list_of_tuples(const Field& field, const toml::node& node) {
  const bool takes_tuples = field.access.value_name.find(':') != std::string::npos;
  return takes_tuples && toml::node_view(node)[0][0].is_integer();
}

std::string expected_verdict(std::string_view typed) {
  if (lower(trim(typed)) == "flaky") return "FLAKY";
  const size_t at = typed.find('@');
  Record wanted{.verdict = parse_verdict(typed.substr(0, at))};
  if (!is_finding(wanted.verdict)) {
    throw UsageError("a known finding is CRASH, WRONG, HANG or FLAKY, not {}", typed);
  }
  if (at != std::string_view::npos) wanted.call = parse_integer(typed.substr(at + 1));
  return wanted.label();
}

std::string hash_prefix(std::string_view typed) {
  std::string hash = lower(trim(typed));
  if (hash.size() < 6 || hash.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw UsageError("'{}' is not the first 6 or more digits of a SHA-256", typed);
  }
  return hash;
}

/// In the spellings that `--guard` takes.
std::vector<std::string> tensors_named(std::string_view typed) {
  Case c;
  field("guard").set(c, typed);
  if (c.guard.empty()) throw UsageError("buffer needs the name of a tensor, such as Q");
  return c.guard;
}

std::string fault_kind_named(std::string_view typed) {
  const std::vector<Spelling> words = fault_kind_words();
  return std::string(words[parse_choice(typed, words)].name);
}

/// An error that already names its line.
class PlacedError : public UsageError {
  using UsageError::UsageError;
};

class Reader {
 public:
  explicit Reader(const std::string& path)
      : path_(path), folder_(std::filesystem::path(path).parent_path()) {}

  MatrixFile read(const toml::table& root) {
    each_key(root, [&](const std::string& key, const toml::node& node) {
      if (key == "title") {
        file_.title = scalar_text(node);
      } else if (key == "base") {
        read_axes(file_.base, node);
      } else if (key == "grid" || key == "case" || key == "control") {
        for (const toml::node* each : one_or_many(node)) read_grid(*each, key == "control");
      } else if (key == "expect") {
        for (const toml::node* each : one_or_many(node)) read_expectation(*each);
      } else if (find_field(key) != nullptr) {
        throw UsageError("'{}' belongs under [base] or [[grid]]", key);
      } else {
        throw unknown(key, {"title", "base", "grid", "case", "control", "expect"});
      }
    });
    if (file_.grids.empty() && file_.base.empty()) {
      throw UsageError("{} has no [base], [[grid]] or [[case]]", path_);
    }
    return std::move(file_);
  }

 private:
  using Visit = std::function<void(const std::string& key, const toml::node& value)>;

  static UsageError unknown(const std::string& key, const std::vector<std::string>& keys) {
    const std::string hint = suggestion(key, keys);
    return UsageError("unknown key '{}'{}", key,
                      hint.empty() ? "; the keys here are " + join(keys, ", ") : hint);
  }

  std::string place(const toml::node& node) const {
    return fmt::format("{}:{}", path_, node.source().begin.line);
  }

  /// In the order of the file, which toml++ does not keep.
  void each_key(const toml::node& table, const Visit& visit) const {
    if (!table.is_table()) throw UsageError("expected a table of keys and values");
    std::vector<std::pair<std::string, const toml::node*>> entries;
    for (const auto& [key, node] : *table.as_table()) entries.emplace_back(plain_name(key), &node);
    std::ranges::sort(entries, {},
                      [](const auto& each) { return each.second->source().begin.line; });
    for (const auto& [key, node] : entries) {
      try {
        visit(key, *node);
      } catch (const PlacedError&) {
        throw;
      } catch (const UsageError& error) {
        throw PlacedError("{}: {}", place(*node), error.what());
      }
    }
  }

  void read_axis(Axes& axes, const std::string& key, const toml::node& node) const {
    const Field& named = field(key);
    if (find_axis(axes, &named) != nullptr) throw UsageError("{} is set twice", named.name);
    Axis& axis = axis_for(axes, &named);
    if (is_list_of_tuples(named, node)) return axis.add_value(list_text(node), folder_);
    for (const toml::node* item : one_or_many(node)) {
      const bool is_list = named.kind() == Field::Kind::list;
      axis.add_values(is_list ? list_text(*item) : scalar_text(*item), folder_);
    }
  }

  void read_axes(Axes& axes, const toml::node& table) const {
    each_key(table,
             [&](const std::string& key, const toml::node& node) { read_axis(axes, key, node); });
  }

  void read_grid(const toml::node& table, bool is_control) {
    Grid grid{.role = is_control ? Role::control : Role::cell, .origin = place(table)};
    each_key(table, [&](const std::string& key, const toml::node& node) {
      if (key == "name") {
        grid.name = scalar_text(node);
      } else {
        read_axis(grid.axes, key, node);
      }
    });
    file_.grids.push_back(std::move(grid));
  }

  void read_expectation(const toml::node& table) {
    Expectation known;
    each_key(table, [&](const std::string& key, const toml::node& node) {
      if (key == "where") {
        read_axes(known.where, node);
      } else if (key == "verdict") {
        known.verdict = expected_verdict(scalar_text(node));
      } else if (key == "reason") {
        known.reason = scalar_text(node);
      } else if (key == "runtime") {
        for (const toml::node* each : one_or_many(node)) {
          if (!each->is_string()) throw UsageError("put the version in quotes: 6.10 is not 6.1");
          known.runtimes.push_back(scalar_text(*each));
        }
      } else if (key == "sha256") {
        for (const toml::node* each : one_or_many(node)) {
          known.hashes.push_back(hash_prefix(scalar_text(*each)));
        }
      } else if (key == "buffer") {
        for (const toml::node* each : one_or_many(node))
          std::ranges::copy(tensors_named(scalar_text(*each)), std::back_inserter(known.buffers));
      } else if (key == "kind") {
        for (const toml::node* each : one_or_many(node))
          known.kinds.push_back(fault_kind_named(scalar_text(*each)));
      } else if (find_field(key) != nullptr) {
        throw UsageError("'{0}' belongs inside where = {{ {0} = ... }}", key);
      } else {
        throw unknown(key, {"where", "verdict", "buffer", "kind", "reason", "runtime", "sha256"});
      }
    });
    if (known.where.empty() && known.verdict.empty() && known.hashes.empty() &&
        known.buffers.empty() && known.kinds.empty()) {
      throw PlacedError("{}: [[expect]] needs where or verdict, or it would excuse every finding",
                        place(table));
    }
    file_.expectations.push_back(std::move(known));
  }

  std::string path_;
  std::string folder_;
  MatrixFile file_;
};

}  // namespace

MatrixFile read_toml_matrix(const std::string& path) {
  const std::string text = with_plain_spaces(read_text_file(path));
  try {
    return Reader(path).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    const bool about_a_value = error.description().find("value") != std::string_view::npos ||
                               error.description().find("floating") != std::string_view::npos;
    throw UsageError(
        "{}:{}: {}{}", path, error.source().begin.line, error.description(),
        about_a_value ? R"( (words and ranges need plain quotes: "fp8", "1..8"))" : "");
  }
}

}  // namespace pa::sweep
