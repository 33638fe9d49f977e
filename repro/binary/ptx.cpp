// The declarations of kernels in PTX text. The driver parses the rest.
#include <algorithm>
#include <charconv>

#include "repro/binary/nvidia.hpp"
#include "support/bytes.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr std::string_view gaps = " \t\r\n";

std::string without_comments(std::string_view text) {
  std::string code;
  while (!text.empty()) {
    const size_t start = std::min(text.find('/'), text.size());
    code += text.substr(0, start);
    text.remove_prefix(start);
    size_t end = 1;
    if (text.starts_with("//")) end = text.find('\n');
    if (text.starts_with("/*")) end = std::min(text.find("*/"), text.size()) + 2;
    text.remove_prefix(std::min(end, text.size()));
    code += ' ';
  }
  return code;
}

/// The number that `text` starts with, or 0.
uint32_t leading_number(std::string_view text) {
  uint16_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// `.param .u64 .ptr .global .align 16 name` or `.param .align 8 .b8 name[56]`.
void add_parameter(std::string_view declaration, KernelInfo& kernel) {
  const auto words = split(declaration, " \t\r\n[]");
  uint32_t size = 0;
  uint32_t alignment = 0;
  bool is_pointer = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    is_pointer = is_pointer || word == ".ptr";
    if (word == ".align" && i + 1 < words.size()) {
      const uint32_t value = leading_number(words[++i]);
      if (!is_pointer) alignment = value;  // After .ptr, it speaks of what is pointed to.
    } else if (size == 0 && word.size() > 2 && word[0] == '.') {
      size = leading_number(std::string_view(word).substr(2)) / 8;
    }
  }
  if (size == 0) throw ToolError("cannot read the PTX parameter '{}'", trim(declaration));
  const uint32_t offset = round_up(kernel.argument_bytes, std::max(alignment, size));
  if (declaration.find('[') != std::string_view::npos) size *= leading_number(words.back());
  kernel.arguments.push_back({"", offset, size, is_pointer ? "global_buffer" : ""});
  kernel.argument_bytes = offset + size;
  if (kernel.argument_bytes > 64 * KiB) throw ToolError("a PTX kernel has too many parameters");
}

/// The product of the numbers after a directive such as `.maxntid 256, 1, 1`; 0 without it.
uint32_t threads_after(std::string_view directives, std::string_view name) {
  const size_t at = directives.find(name);
  if (at == std::string_view::npos) return 0;
  directives.remove_prefix(at + name.size());
  uint32_t product = 1;
  for (const std::string& word : split(directives.substr(0, directives.find('.')), ",")) {
    product *= leading_number(word);
  }
  return product;
}

KernelInfo read_entry(std::string_view head) {
  const size_t open = head.find('(');
  const size_t close = head.find(')');
  const auto names = split(head.substr(0, open), gaps);
  if (names.empty() || close < open) throw ToolError("a PTX kernel's declaration is damaged");
  KernelInfo kernel{.symbol = names[0],
                    .max_threads = threads_after(head, ".maxntid"),
                    .required_threads = threads_after(head, ".reqntid")};
  if (open == std::string_view::npos) return kernel;
  for (const std::string& parameter : split(head.substr(open + 1, close - open - 1), ",")) {
    add_parameter(parameter, kernel);
  }
  return kernel;
}

}  // namespace

bool is_ptx(std::string_view content) {
  if (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
  return trim(without_comments(content.substr(0, 64 * KiB))).starts_with(".version");
}

Binary read_ptx(const SharedBytes& file) {
  std::string_view content = file.text();
  if (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
  const std::string code = without_comments(content);
  const size_t target = code.find("sm_", std::min(code.find(".target"), code.size()));
  if (target == std::string::npos) throw ToolError("it is PTX with no .target");
  const uint32_t sm = leading_number(std::string_view(code).substr(target + 3));
  return {"PTX", {{fmt::format("sm_{}", sm), true}}, as_it_is(file.share(content)), ptx_kernels};
}

std::vector<KernelInfo> ptx_kernels(std::string_view content) {
  const std::string code = without_comments(content);
  std::vector<KernelInfo> kernels;
  constexpr std::string_view keyword = ".entry";
  for (size_t at = code.find(keyword); at != std::string::npos; at = code.find(keyword, at)) {
    const size_t start = at + keyword.size();
    at = code.find_first_of("{;", start);
    if (at == std::string::npos) throw ToolError("truncated: a PTX kernel has no body");
    if (code[at] == '{' && gaps.find(code[start]) != std::string_view::npos) {
      kernels.push_back(read_entry(std::string_view(code).substr(start, at - start)));
    }
  }
  return kernels;
}

}  // namespace pa
