#include "repro/intake/server_log.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include <unistd.h>
#include <zlib.h>

#include "repro/case/runtime_message.hpp"
#include "support/bytes.hpp"
#include "support/demangle.hpp"
#include "support/errors.hpp"
#include "support/numbers.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

using Event = LoggedKernel::Event;

constexpr size_t longest_line = 64 * KiB;
constexpr size_t most_paths_kept = 10'000;
/// A runtime's report of the kernel at fault comes after the fault, among other processes' lines.
constexpr int64_t lines_after_fault = 500;

/// What comes before a kernel's name.
struct Lead {
  std::string_view text;
  Event event;
  std::string_view needs = {};  ///< Elsewhere in the line.
};

constexpr auto leads = std::to_array<Lead>({
    {"LoadKernel:", Event::loaded},
    {"GetFunction:", Event::loaded},
    {"ShaderName :", Event::launched},
    {"ShaderName:", Event::launched},
    {"Kernel Name:", Event::blamed},
    {" kernel:", Event::blamed, "Memory Fault Error"},
    {" kernel:", Event::blamed, "faulting addr"},
    {"Disassembly for function ", Event::blamed},
    {"=========     at ", Event::blamed},
});

bool has(std::string_view line, std::string_view part) {
  return line.find(part) != std::string_view::npos;
}

/// Mangled, or with its namespaces and its template's arguments.
std::string symbol_at(std::string_view text) {
  text = trim(text);
  text.remove_prefix(std::min(text.find_first_not_of("'\"`"), text.size()));
  if (text.starts_with("void ")) text.remove_prefix(5);
  size_t end = 0;
  for (int depth = 0; end < text.size() && text[end] >= ' '; ++end) {
    const char letter = text[end];
    if (letter == '<' && end > 0) ++depth;
    if (depth == 0 && !is_word_letter(letter) && letter != ':') break;
    if (letter == '>') --depth;
  }
  const std::string_view symbol = text.substr(0, end);
  return std::string(symbol.substr(0, symbol.find_last_not_of(':') + 1));
}

std::string path_in(const std::string& line) {
  if (!has(line, ".co")) return "";
  // Without the first group, each letter of a long word would start a search to its end.
  const auto path =
      regex_search("(^|[^-A-Za-z0-9_./])([-A-Za-z0-9_./]+\\.co)([^A-Za-z0-9_]|$)", line);
  return path ? replaced(path->at(2), "//", "/") : "";
}

/// People often cut the start of a path away.
std::string chip_folder_in(const std::string& path) {
  const auto found = has(path, "gfx") ? regex_search("(^|/)(gfx[0-9a-f]+)/", path) : std::nullopt;
  return found ? found->at(2) : "";
}

void erase_colours(std::string& line) {
  for (size_t at = 0; (at = line.find("\x1b[", at)) != std::string::npos;) {
    const size_t end = line.find_first_not_of("0123456789;", at + 2);
    line.erase(at, end == std::string::npos ? end : end + 1 - at);
  }
}

/// Several processes can write into one line.
std::string last_load_in(const std::string& line) {
  for (const char* start : {"hipModuleLoad:", "LoadKernel:"}) {
    if (has(line, start)) return line.substr(line.rfind(start));
  }
  return line;
}

std::optional<LoggedKernel> kernel_in(const std::string& line) {
  for (const Lead& lead : leads) {
    const size_t at = line.find(lead.text);
    if (at == std::string::npos || !has(line, lead.needs)) continue;
    std::string symbol = symbol_at(std::string_view(line).substr(at + lead.text.size()));
    // The runtime's own copies and fills run between any two kernels.
    if (symbol.empty() || symbol.starts_with("__amd_rocclr_")) return std::nullopt;
    return LoggedKernel{.event = lead.event, .symbol = std::move(symbol), .path = path_in(line)};
  }
  // AITER's kernels have no parameters in their names, as its host functions have.
  if (const size_t at = line.find("_ZN5aiter"); at != std::string::npos) {
    std::string symbol = symbol_at(std::string_view(line).substr(at));
    if (!has(demangled(symbol), "("))
      return LoggedKernel{.symbol = std::move(symbol), .path = path_in(line)};
  }
  std::string path = path_in(line);
  if (!has(path, "hsa/") && chip_folder_in(path).empty()) return std::nullopt;
  return LoggedKernel{.path = std::move(path)};
}

std::optional<std::array<int64_t, 3>> triple_after(const std::string& name,
                                                   const std::string& line) {
  const auto found = regex_search(name + "=\\[([0-9]+), *([0-9]+), *([0-9]+)\\]", line);
  std::array<int64_t, 3> sizes{};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    sizes.at(axis) = found ? whole_text_as<int64_t>(found->at(axis + 1)).value_or(0) : 0;
    if (sizes.at(axis) == 0) return std::nullopt;
  }
  return sizes;
}

/// The runtime prints it in threads.
std::optional<std::array<int64_t, 3>> grid_in(const std::string& line) {
  auto grid = triple_after("grid", line);
  const auto workgroup = triple_after("workgroup", line);
  if (!grid || !workgroup) return std::nullopt;
  for (size_t axis = 0; axis < 3; ++axis)
    grid->at(axis) = (grid->at(axis) - 1) / workgroup->at(axis) + 1;
  return grid;
}

bool tells_of_fault(const std::string& line, const std::optional<RuntimeMessage>& message) {
  return (message &&
          (message->blames_kernel() || message->kind == RuntimeMessage::Kind::gpu_reset)) ||
         has(line, "Memory Fault Error") || has(line, "========= Invalid __");
}

bool tells_of_machine_failure(const std::optional<RuntimeMessage>& message) {
  using enum RuntimeMessage::Kind;
  return message && (message->kind == ecc_failure || message->kind == refusal);
}

bool speaks_of_attention(const std::string& name) {
  const std::string lowered = lower(name);
  return std::ranges::any_of(std::array{"pa_", "mla", "attn", "attention", "fmha"},
                             [&](const char* part) { return has(lowered, part); });
}

}  // namespace

void LogReader::add(std::string_view text) {
  while (!text.empty() && !has_enough()) {
    const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
    const size_t end = std::ranges::find_if(text, ends_line) - text.begin();
    line_ += text.substr(0, end);
    // What matters in a line that long is at its end, after a progress bar or a dump.
    if (line_.size() > 2 * longest_line) line_.erase(0, line_.size() - longest_line);
    if (end == text.size()) return;
    read_line();
    if (text[end] == '\n') ++number_;
    text.remove_prefix(end + 1);
  }
}

bool LogReader::has_enough() const {
  return found_.kernel && found_.fault_line && number_ > *found_.fault_line + lines_after_fault;
}

LogFindings LogReader::finish() {
  read_line();
  if (found_.kernel && !speaks_of_attention(found_.kernel->symbol + found_.kernel->path))
    found_.earlier_attention = last_attention_;
  return found_;
}

void LogReader::read_line() {
  std::erase(line_, '\0');  // UTF-16 has one after each letter.
  erase_colours(line_);
  if (std::optional<LoggedKernel> kernel = kernel_in(last_load_in(line_))) take(std::move(*kernel));
  if (awaits_grid_ && has(line_, "grid=[")) {
    found_.kernel->grid = grid_in(line_);
    awaits_grid_ = false;
  }
  if (!found_.fault_line || !found_.kernel) {
    const std::optional<RuntimeMessage> message = runtime_message_in(line_);
    if (tells_of_fault(line_, message)) found_.fault_line = number_;
    if (!found_.machine_failure_line && tells_of_machine_failure(message))
      found_.machine_failure_line = number_;
  }
  line_.clear();
}

void LogReader::take(LoggedKernel kernel) {
  awaits_grid_ = false;
  const std::optional<LoggedKernel>& held = found_.kernel;
  if (!held && kernel.event != Event::blamed)
    found_.fault_line.reset();  // It was an earlier run's.
  if (held && found_.fault_line && (held->event == Event::blamed || kernel.event != Event::blamed))
    return;
  kernel.line = number_;
  if (kernel.path.empty() && paths_.contains(kernel.symbol)) kernel.path = paths_.at(kernel.symbol);
  if (!kernel.path.empty() && !kernel.symbol.empty() && paths_.size() < most_paths_kept)
    paths_[kernel.symbol] = kernel.path;
  if (kernel.event == Event::loaded && !chip_folder_in(kernel.path).empty())
    found_.chip = chip_folder_in(kernel.path);
  if (speaks_of_attention(kernel.symbol)) last_attention_ = kernel.symbol;
  awaits_grid_ = kernel.event != Event::loaded;
  found_.kernel = std::move(kernel);
}

LogFindings findings_in_line(const std::string& line) {
  LoggedKernel kernel = kernel_in(line).value_or(LoggedKernel{.path = path_in(line)});
  if (kernel.symbol.empty() && kernel.path.empty()) return {};
  return {.kernel = kernel, .chip = chip_folder_in(kernel.path)};
}

LogFindings read_log(const std::string& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), &gzclose);
  if (!file) throw UsageError("cannot read it: {}", std::strerror(errno));
  LogReader reader;
  std::string piece(longest_line, '\0');
  while (!reader.has_enough()) {
    const int size = gzread(file.get(), piece.data(), longest_line);
    if (int code = 0; size < 0) {
      const char* message = gzerror(file.get(), &code);
      throw UsageError("cannot read it: {}", code == Z_ERRNO ? std::strerror(errno) : message);
    }
    if (size == 0) break;
    reader.add(std::string_view(piece).substr(0, size));
  }
  return reader.finish();
}

}  // namespace pa
