#include "repro/family/expression_parser.hpp"

#include <algorithm>
#include <array>

#include "support/errors.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

using Node = Expression::Node;

constexpr size_t longest_text = 1000;
constexpr int deepest_nesting = 32;

struct Operator {
  std::string_view token;
  int precedence;
};

constexpr int not_precedence = 3;
constexpr int comparison_precedence = 4;
constexpr int sign_precedence = 8;

// A token comes before any that is its prefix.
constexpr auto operators = std::to_array<Operator>({{"or", 1},
                                                    {"and", 2},
                                                    {"<<", 5},
                                                    {">>", 5},
                                                    {"==", 4},
                                                    {"!=", 4},
                                                    {"<=", 4},
                                                    {">=", 4},
                                                    {"<", 4},
                                                    {">", 4},
                                                    {"+", 6},
                                                    {"-", 6},
                                                    {"**", 9},
                                                    {"*", 7},
                                                    {"//", 7},
                                                    {"/", 7},
                                                    {"%", 7}});

bool is_word_part(char c) { return is_word_letter(c) || c == '.'; }

Node call(std::string_view name, Node first) {
  Node node{Node::Kind::call, std::string(name), {}};
  node.operands.push_back(std::move(first));
  return node;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Node whole() {
    Node node = expression(0);
    if (!at_end()) unexpected();
    return node;
  }

 private:
  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool next_is(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    return !is_word_part(token.back()) || rest_.size() == token.size() ||
           !is_word_part(rest_[token.size()]);
  }

  bool take(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void unexpected() {
    if (at_end()) throw UsageError("it ends too soon");
    throw UsageError("unexpected '{}'", rest_.substr(0, 12));
  }

  /// Operands joined by operators that bind more tightly than `floor`.
  Node expression(int floor) {
    if (++depth_ > deepest_nesting) throw UsageError("it nests more than {} deep", deepest_nesting);
    Node left = operand();
    for (int previous = 0;;) {
      const auto* found =
          std::ranges::find_if(operators, [&](const Operator& op) { return next_is(op.token); });
      if (found == operators.end() || found->precedence <= floor) break;
      if (previous == comparison_precedence && found->precedence == previous) {
        throw UsageError("join two comparisons with 'and'");
      }
      take(found->token);
      left = call(found->token, std::move(left));
      left.operands.push_back(expression(found->precedence - (found->token == "**" ? 1 : 0)));
      previous = found->precedence;
    }
    --depth_;
    return left;
  }

  Node operand() {
    if (take("not")) return call("not", expression(not_precedence));
    if (take("-")) return call("negate", expression(sign_precedence));
    if (take("(")) {
      Node inner = expression(0);
      if (!take(")")) unexpected();
      return inner;
    }
    if (take("'")) {
      const size_t end = rest_.find('\'');
      if (end == std::string_view::npos) throw UsageError("a quote is not closed");
      Node literal{Node::Kind::literal, std::string(rest_.substr(0, end)), {}};
      rest_.remove_prefix(end + 1);
      return literal;
    }
    const std::string word = take_word();
    if (word[0] <= '9') return {Node::Kind::literal, number(word), {}};
    if (!take("(")) return {Node::Kind::name, word, {}};
    Node node = call(word, expression(0));
    while (take(",")) node.operands.push_back(expression(0));
    if (!take(")")) unexpected();
    return node;
  }

  std::string take_word() {
    size_t size = 0;
    const auto is_exponent_sign = [&] {
      return size > 0 && rest_[0] <= '9' && !rest_.starts_with("0x") && rest_[size - 1] == 'e' &&
             (rest_[size] == '-' || rest_[size] == '+');
    };
    while (size < rest_.size() && (is_word_part(rest_[size]) || is_exponent_sign())) ++size;
    if (size == 0) unexpected();
    std::string word(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return word;
  }

  static Value number(const std::string& word) {
    if (word.starts_with("0x") || word.find_first_of(".e") == std::string::npos) {
      return parse_integer(word);
    }
    return parse_real(word);
  }

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

Node parse_expression(std::string_view text) {
  if (text.size() > longest_text) throw UsageError("it is longer than {} characters", longest_text);
  return Parser(text).whole();
}

}  // namespace pa
