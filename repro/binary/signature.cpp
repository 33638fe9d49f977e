#include "repro/binary/signature.hpp"

#include <algorithm>
#include <array>

#include "support/demangle.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

// `unsigned short` and `unsigned char` often hold fp16 and fp8, but they do not say so.
constexpr auto cpp_types = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"float", "fp32"},
    {"double", "fp64"},
    {"_Float16", "fp16"},
    {"__half", "fp16"},
    {"half", "fp16"},
    {"c10::Half", "fp16"},
    {"__hip_bfloat16", "bf16"},
    {"hip_bfloat16", "bf16"},
    {"__nv_bfloat16", "bf16"},
    {"std::bfloat16_t", "bf16"},
    {"__bf16", "bf16"},
    {"c10::BFloat16", "bf16"},
    {"bool", "u8"},
    {"signed char", "i8"},
    {"unsigned char", "u8"},
    {"short", "i16"},
    {"unsigned short", "u16"},
    {"int", "i32"},
    {"unsigned int", "u32"},
    {"long", "i64"},
    {"long long", "i64"},
    {"unsigned long", "u64"},
    {"unsigned long long", "u64"},
});

/// The pieces of the parentheses that end `name`, cut at the commas that lie in no other brackets.
std::vector<std::string> parameters_in(std::string_view name) {
  std::vector<std::string> parameters;
  if (!name.ends_with(')')) return parameters;
  int depth = 0;
  size_t end = name.size() - 1;
  for (size_t at = end; at-- > 0;) {
    const char letter = name[at];
    if (depth == 0 && (letter == ',' || letter == '(')) {
      parameters.emplace(parameters.begin(), trim(name.substr(at + 1, end - at - 1)));
      if (letter == '(') break;
      end = at;
    }
    if (letter == ')' || letter == '>') ++depth;
    if (letter == '(' || letter == '<') --depth;
  }
  return parameters;
}

std::string type_of_parameter(const std::string& parameter) {
  const size_t star = parameter.rfind('*');
  const bool is_pointer = star != std::string::npos && !parameter.ends_with('>');
  std::string type = replaced(is_pointer ? parameter.substr(0, star) : parameter, " const", "");
  for (const auto& [spelled, own] : cpp_types) {
    if (type == spelled) type = own;
  }
  return is_pointer ? "*" + type : type;
}

}  // namespace

void read_signature(KernelInfo& kernel) {
  kernel.name = demangled(kernel.symbol);
  const std::vector<std::string> parameters = parameters_in(kernel.name);
  if (std::ssize(parameters) != kernel.passed_arguments()) return;
  for (size_t i = 0; i < parameters.size(); ++i)
    kernel.arguments[i].type = type_of_parameter(parameters[i]);
}

std::string compact(std::string_view name) {
  std::string text;
  for (const std::string& word : split(name, " \t\n")) {
    if (!text.empty() && is_word_letter(text.back()) && is_word_letter(word.front())) text += ' ';
    text += word;
  }
  return text;
}

std::string base_name(std::string_view name) {
  const std::string plain = replaced(std::string(name), "(anonymous namespace)::", "");
  const std::string head = plain.substr(0, plain.find_first_of("<("));
  return head.substr(head.rfind(' ') + 1);
}

}  // namespace pa
