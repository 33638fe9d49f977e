#include "sweep/run/exec.hpp"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <filesystem>

#include "repro/case/runtime_message.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/posix.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

constexpr double default_limit = 600;
/// What AITER's scripts print before the number of the call that failed.
constexpr std::string_view crash_lead = "CRASH at iter=";
constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-0123456789";
constexpr size_t npos = std::string_view::npos;

std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
      in_word = false;
      continue;
    }
    if (quote == 0 && std::string_view("|&;<>`").find(c) != npos) {
      throw UsageError("--exec runs no shell, so '{}' means nothing; quote it, or use sh -c", c);
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes =
        c == '\\' && i + 1 < line.size() &&
        (quote == 0 || (quote == '"' && line.find_first_of("\"\\", i + 1) == i + 1));
    if (escapes) {
      words.back() += line[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw UsageError("--exec: a {} is never closed", quote);
  if (words.empty()) throw UsageError("--exec needs a command");
  // NAME=VALUE before the program sets a variable, as in a shell.
  const size_t name_end = words[0].find_first_not_of(name_letters);
  if (name_end != npos && words[0][name_end] == '=') words.insert(words.begin(), "env");
  return words;
}

/// The number after `lead`, where `lead` occurs.
std::optional<int64_t> number_after(std::string_view text, std::string_view lead) {
  const size_t at = text.find(lead);
  if (at == npos) return std::nullopt;
  int64_t number = 0;
  const auto read =
      std::from_chars(text.data() + at + lead.size(), text.data() + text.size(), number);
  return read.ec == std::errc() ? std::optional(number) : std::nullopt;
}

/// The exception that ended a Python program, or "".
std::string python_exception(std::string_view log) {
  const size_t traceback = log.rfind("Traceback (most recent call last):");
  if (traceback == npos) return log.find("\nSyntaxError: ") == npos ? "" : "SyntaxError";
  for (size_t end = log.find('\n', traceback); end != npos; end = log.find('\n', end + 1)) {
    const std::string_view line = log.substr(end + 1, log.find('\n', end + 1) - end - 1);
    if (!line.empty() && line[0] != ' ') return std::string(line.substr(0, 300));
  }
  return "";
}

/// The signal that ended the program, or a shell script's last command. 0 when none did.
int ending_signal(const Exit& exit) {
  if (exit.how == Exit::How::signalled) return exit.code;
  return exit.how == Exit::How::exited && exit.code > 128 && exit.code < 160 ? exit.code - 128 : 0;
}

/// For a program that printed no known fault.
std::pair<Verdict, std::string> verdict_of_status(const Exit& exit, bool has_timeout) {
  if (exit.how == Exit::How::timed_out) {
    if (has_timeout) return {Verdict::hang, exit.text()};
    return {Verdict::error, exit.text() + "; only a --timeout of your own makes that a HANG"};
  }
  if (const int signal = ending_signal(exit); signal != 0) {
    return {is_fault_signal(signal) ? Verdict::crash : Verdict::error,
            "killed by " + signal_name(signal)};
  }
  if (exit.how != Exit::How::exited) return {Verdict::error, exit.text()};
  if (exit.code == 0) return {Verdict::ok, exit.text()};
  if (exit.code == 77) return {Verdict::skip, exit.text()};  // As in Automake and Meson.
  if (exit.code != 1) return {Verdict::error, exit.text() + ", with no known fault message"};
  // Python exits with 1 on a missing module as it does on a failed comparison.
  const std::string exception = python_exception(exit.log);
  if (exception.empty()) return {Verdict::wrong, "the program reports a failure: " + exit.text()};
  return {exception.starts_with("AssertionError") ? Verdict::wrong : Verdict::error, exception};
}

}  // namespace

ExecLauncher::ExecLauncher(std::string_view command, double cell_timeout)
    : cell_timeout_(cell_timeout) {
  for (const std::string& word : shell_words(command)) words_.push_back(parse_word(word));
}

// Braces around anything but a name, and those of ${NAME}, are the program's own. {{x}} gives {x}.
std::vector<ExecLauncher::Piece> ExecLauncher::parse_word(std::string_view word) {
  std::vector<Piece> pieces;
  std::string text;
  for (size_t i = 0; i < word.size(); ++i) {
    const size_t end = word[i] == '{' ? word.find_first_not_of(name_letters, i + 1) : npos;
    if (end == npos || word[end] != '}' || std::isalpha(static_cast<uint8_t>(word[i + 1])) == 0 ||
        text.ends_with('$')) {
      text += word[i];
      continue;
    }
    const std::string_view name = word.substr(i + 1, end - i - 1);
    if (text.ends_with('{') && word.substr(end).starts_with("}}")) {
      text += name;
    } else if (name == "gpu") {
      pieces.insert(pieces.end(), {std::exchange(text, ""), GpuIndex()});
    } else {
      try {
        pieces.insert(pieces.end(), {std::exchange(text, ""), &field(name)});
      } catch (const UsageError& error) {
        throw UsageError("--exec: {} (double the braces to keep them)", error.what());
      }
    }
    i = end;
  }
  pieces.emplace_back(text);
  return pieces;
}

std::vector<std::string> ExecLauncher::words(const Case& c) const {
  std::vector<std::string> result;
  for (const auto& pieces : words_) {
    std::string& word = result.emplace_back();
    for (const Piece& piece : pieces) {
      if (const auto* text = std::get_if<std::string>(&piece)) {
        word += *text;
      } else if (const auto* named = std::get_if<const Field*>(&piece)) {
        word += (*named)->get(c);
      } else {
        word += std::to_string(c.device.index.value_or(0));
      }
    }
  }
  return result;
}

bool ExecLauncher::uses(const Field& field) const {
  for (const auto& pieces : words_) {
    for (const Piece& piece : pieces) {
      const auto* named = std::get_if<const Field*>(&piece);
      if (named != nullptr && *named == &field) return true;
    }
  }
  return false;
}

std::vector<std::string> ExecLauncher::files() const {
  const auto argv = words(Case());
  size_t at = 0;
  while (at + 1 < argv.size() && (argv[at] == "env" || argv[at].find('=') != npos)) ++at;
  if (words_[at].size() > 1 || argv[at].starts_with('-')) return {};  // It differs by cell.
  const auto program = find_program(argv[at]);
  if (!program) throw UsageError("--exec: '{}' is not a program, or not executable", argv[at]);
  std::vector<std::string> paths{std::filesystem::absolute(*program).lexically_normal()};

  ++at;
  while (at < argv.size() && argv[at].starts_with('-')) ++at;
  std::error_code unreadable;
  if (at < argv.size() && std::filesystem::is_regular_file(argv[at], unreadable) &&
      !read_file(*program).starts_with("#!")) {
    paths.push_back(std::filesystem::absolute(argv[at]).lexically_normal());
  }
  return paths;
}

std::string ExecLauncher::command(const Case& c) const {
  return join(texts_of(words(c), shell_quote), " ");
}

Job ExecLauncher::job(const Case& c, int /*threads*/) const {
  Job job{words(c), c.timeout.value_or(cell_timeout_ > 0 ? cell_timeout_ : default_limit)};
  job.argv[0] = find_program(job.argv[0]).value_or(job.argv[0]);
  job.one_stream = true;
  return job;
}

Record ExecLauncher::judge(const Case& c, const Exit& exit) const {
  const auto [verdict, reason] = verdict_of_status(exit, c.timeout.has_value());
  Record record{.verdict = verdict, .reason = reason, .c = c, .total_seconds = exit.seconds};
  // A script that says that it passed may still mention what it looked for.
  if (record.verdict == Verdict::ok && exit.log.find("ALL OK") != std::string::npos &&
      exit.log.find(crash_lead) == std::string::npos) {
    return record;
  }
  const auto message = find_runtime_message(exit.log);
  record.call = number_after(exit.log, crash_lead);
  if (message && message->blames_kernel()) {
    record.verdict = Verdict::crash;
    record.reason = message->line;
    record.fault = Fault{.kind = message->fault_kind()};
    if (message->address) record.fault->address = fmt::format("{:#x}", *message->address);
  } else if (message && (record.verdict != Verdict::ok || record.call)) {
    // AITER's scripts print their CRASH line for any exception, a lack of memory included.
    record.verdict = Verdict::error;
    record.reason = message->line;
    record.call.reset();
  } else if (record.call) {
    const size_t at = exit.log.find(crash_lead);
    record.verdict = Verdict::crash;
    record.reason = exit.log.substr(at, std::min<size_t>(exit.log.find('\n', at) - at, 300));
  } else if (record.verdict == Verdict::wrong) {
    // A wrapper around pa-repro passes on its exit status and its label.
    for (const Verdict finding : {Verdict::crash, Verdict::wrong, Verdict::hang}) {
      const auto call = number_after(exit.log, fmt::format("{}@", verdict_name(finding)));
      if (!call) continue;
      record.verdict = finding;
      record.call = call;
    }
  }
  return record;
}

}  // namespace pa::sweep
