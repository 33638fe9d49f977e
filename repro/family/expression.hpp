// The expressions of a kernel description. Operators are Python's: `/` gives a float, `//` and `%`
// round down, and `and`, `or` and `not` give 0 or 1.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pa {

using Value = std::variant<int64_t, double, std::string>;

inline Value truth_value(bool truth) { return int64_t{truth ? 1 : 0}; }

/// The value of a name, or nothing when it is unknown. A function that the language lacks is asked
/// for with its one argument, as in "has_argument(QTP)".
using Scope = std::function<std::optional<Value>(const std::string& name)>;

/// Every failure is a UsageError that starts with the expression's origin.
class Expression {
 public:
  /// `origin` says where the text is from, such as "mine.toml:12".
  Expression(std::string_view text, std::string origin);

  Value value(const Scope& scope) const;
  int64_t integer(const Scope& scope) const;
  double real(const Scope& scope) const;
  bool holds(const Scope& scope) const { return real(scope) != 0; }

  const std::string& text() const { return text_; }
  const std::string& origin() const { return origin_; }
  /// The names that it reads, in order of first use.
  std::vector<std::string> names() const;
  /// The whole numbers that are written in it.
  std::vector<int64_t> numbers() const;

  /// A literal, a name, or an operator or function with its operands.
  struct Node {
    enum class Kind { literal, name, call };
    Kind kind;
    Value value;  ///< The literal, or the name of the variable, operator or function.
    std::vector<Node> operands;
  };

 private:
  template <class Step>
  auto explained(Step step) const;

  std::string text_;
  std::string origin_;
  std::shared_ptr<const Node> root_;
};

std::string to_text(const Value& value);

}  // namespace pa
