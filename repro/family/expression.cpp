#include "repro/family/expression.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "repro/family/expression_parser.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

using Node = Expression::Node;
using Operands = std::vector<Value>;
__extension__ using Wide = __int128;  // Holds any sum or product of two integers.

bool is_integer(const Value& value) { return std::holds_alternative<int64_t>(value); }

Wide integer_of(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    throw UsageError("{:#} is not an integer; divide with // to keep one", *real);
  }
  if (!is_integer(value)) throw UsageError("'{}' is not a number", to_text(value));
  return std::get<int64_t>(value);
}

double real_of(const Value& value) {
  if (const auto* word = std::get_if<std::string>(&value)) {
    throw UsageError("'{}' is not a number", *word);
  }
  return is_integer(value) ? static_cast<double>(std::get<int64_t>(value))
                           : std::get<double>(value);
}

Value checked(Wide value) {
  if (value < INT64_MIN || value > INT64_MAX) throw UsageError("it overflows 64 bits");
  return static_cast<int64_t>(value);
}

Value checked(double value) {
  if (!std::isfinite(value)) throw UsageError("its value is not a finite number");
  return value;
}

Value checked(bool value) { return truth_value(value); }

/// `operation` on two integers when both are, else on two floats.
template <class Operation>
Value either(const Operands& v, Operation operation) {
  if (is_integer(v[0]) && is_integer(v[1])) {
    return checked(operation(integer_of(v[0]), integer_of(v[1])));
  }
  return checked(operation(real_of(v[0]), real_of(v[1])));
}

template <class Number>
Number divisor(Number value) {
  if (value == 0) throw UsageError("it divides by zero");
  return value;
}

Wide floor_divide(Wide a, Wide b) {
  return a / divisor(b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}
Wide ceil_divide(const Operands& v) { return -floor_divide(-integer_of(v[0]), integer_of(v[1])); }

Wide power_of_two(const Value& exponent) {
  if (integer_of(exponent) < 0 || integer_of(exponent) > 63) throw UsageError("a shift is 0 to 63");
  return Wide{1} << integer_of(exponent);
}

Value power(const Operands& v) {
  if (!is_integer(v[0]) || !is_integer(v[1]) || integer_of(v[1]) < 0) {
    return checked(std::pow(real_of(v[0]), real_of(v[1])));
  }
  // Only -1, 0 and 1 survive 64 steps, and for those the exponent's parity is all that matters.
  const Wide steps = std::min(integer_of(v[1]), 64 + integer_of(v[1]) % 2);
  Value result = int64_t{1};
  for (Wide i = 0; i < steps; ++i) result = checked(integer_of(result) * integer_of(v[0]));
  return result;
}

bool equal(const Operands& v) {
  const auto is_word = [](const Value& value) {
    return std::holds_alternative<std::string>(value);
  };
  if (is_word(v[0]) && is_word(v[1])) return v[0] == v[1];
  return real_of(either(v, std::equal_to())) != 0;
}

struct BuiltIn {
  size_t operands;
  Value (*apply)(const Operands&);
};

const std::map<std::string, BuiltIn, std::less<>>& functions() {
  using V = const Operands&;
  // clang-format off
  static const std::map<std::string, BuiltIn, std::less<>> table{
    {"+",  {2, [](V v) { return either(v, std::plus()); }}},
    {"-",  {2, [](V v) { return either(v, std::minus()); }}},
    {"*",  {2, [](V v) { return either(v, std::multiplies()); }}},
    {"/",  {2, [](V v) { return checked(real_of(v[0]) / divisor(real_of(v[1]))); }}},
    {"//", {2, [](V v) { return checked(floor_divide(integer_of(v[0]), integer_of(v[1]))); }}},
    {"%",  {2, [](V v) {
      const Wide a = integer_of(v[0]), b = integer_of(v[1]);
      return checked(a - floor_divide(a, b) * b);
    }}},
    {"**", {2, power}},
    {"<<", {2, [](V v) { return checked(integer_of(v[0]) * power_of_two(v[1])); }}},
    {">>", {2, [](V v) { return checked(floor_divide(integer_of(v[0]), power_of_two(v[1]))); }}},
    {"==", {2, [](V v) { return checked(equal(v)); }}},
    {"!=", {2, [](V v) { return checked(!equal(v)); }}},
    {"<",  {2, [](V v) { return either(v, std::less()); }}},
    {"<=", {2, [](V v) { return either(v, std::less_equal()); }}},
    {">",  {2, [](V v) { return either(v, std::greater()); }}},
    {">=", {2, [](V v) { return either(v, std::greater_equal()); }}},
    {"not",      {1, [](V v) { return checked(real_of(v[0]) == 0); }}},
    {"negate",   {1, [](V v) { return either({int64_t{0}, v[0]}, std::minus()); }}},
    {"min",      {2, [](V v) { return either(v, [](auto a, auto b) { return std::min(a, b); }); }}},
    {"max",      {2, [](V v) { return either(v, [](auto a, auto b) { return std::max(a, b); }); }}},
    {"ceil_div", {2, [](V v) { return checked(ceil_divide(v)); }}},
    {"round_up", {2, [](V v) { return checked(ceil_divide(v) * integer_of(v[1])); }}},
    {"sqrt",     {1, [](V v) { return checked(std::sqrt(real_of(v[0]))); }}},
    {"log2",     {1, [](V v) { return checked(std::log2(real_of(v[0]))); }}},
    {"next_pow2", {1, [](V v) {
      return checked(Wide{std::bit_ceil(static_cast<uint64_t>(std::max<Wide>(integer_of(v[0]), 1)))});
    }}},
  };
  // clang-format on
  return table;
}

Value evaluate(const Node& node, const Scope& scope) {
  if (node.kind == Node::Kind::literal) return node.value;
  const auto& name = std::get<std::string>(node.value);
  if (node.kind == Node::Kind::name) {
    if (auto value = scope(name)) return std::move(*value);
    throw UsageError("unknown name '{}'", name);
  }
  // These three leave an operand alone when they do not need it, so it may be undefined.
  const auto truth = [&](size_t i) { return real_of(evaluate(node.operands[i], scope)) != 0; };
  const size_t count = node.operands.size();
  if (name == "and" && count == 2) return checked(truth(0) && truth(1));
  if (name == "or" && count == 2) return checked(truth(0) || truth(1));
  if (name == "if") {
    if (count != 3) throw UsageError("if() takes a condition and two values");
    return evaluate(node.operands[truth(0) ? 1 : 2], scope);
  }

  Operands values;
  for (const Node& operand : node.operands) values.push_back(evaluate(operand, scope));
  if (name == "index") {
    const auto found = std::find(values.begin() + 1, values.end(), values[0]);
    if (found == values.end()) throw UsageError("index() does not list '{}'", to_text(values[0]));
    return found - values.begin() - 1;
  }
  if (const auto known = functions().find(name); known != functions().end()) {
    if (count != known->second.operands) {
      throw UsageError("{}() takes {} operands, not {}", name, known->second.operands, count);
    }
    return known->second.apply(values);
  }
  if (auto value = scope(fmt::format("{}({})", name, to_text(values[0]))); value && count == 1) {
    return std::move(*value);
  }
  throw UsageError("unknown function '{}'", name);
}

void collect_names(const Node& node, std::vector<std::string>& names) {
  if (node.kind == Node::Kind::name && std::ranges::count(names, to_text(node.value)) == 0) {
    names.push_back(to_text(node.value));
  }
  for (const Node& operand : node.operands) collect_names(operand, names);
}

void collect_numbers(const Node& node, std::vector<int64_t>& numbers) {
  if (node.kind == Node::Kind::literal && is_integer(node.value))
    numbers.push_back(std::get<int64_t>(node.value));
  for (const Node& operand : node.operands) collect_numbers(operand, numbers);
}

}  // namespace

/// Runs `step`, and says where the expression is from if it fails.
template <class Step>
auto Expression::explained(Step step) const {
  try {
    return step();
  } catch (const UsageError& error) {
    throw UsageError("{}: in \"{:.80}\": {}", origin_, text_, error.what());
  }
}

Expression::Expression(std::string_view text, std::string origin)
    : text_(text), origin_(std::move(origin)) {
  root_ = explained([&] { return std::make_shared<const Node>(parse_expression(text)); });
}

Value Expression::value(const Scope& scope) const {
  return explained([&] { return evaluate(*root_, scope); });
}

int64_t Expression::integer(const Scope& scope) const {
  return explained([&] { return static_cast<int64_t>(integer_of(evaluate(*root_, scope))); });
}

double Expression::real(const Scope& scope) const {
  return explained([&] { return real_of(evaluate(*root_, scope)); });
}

std::vector<std::string> Expression::names() const {
  std::vector<std::string> result;
  collect_names(*root_, result);
  return result;
}

std::vector<int64_t> Expression::numbers() const {
  std::vector<int64_t> result;
  collect_numbers(*root_, result);
  return result;
}

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

}  // namespace pa
