// What a server's log says of the kernel that faulted. docs/pasting.md lists the lines that count.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace pa {

struct LoggedKernel {
  /// What the line that names it tells.
  enum class Event { loaded, launched, blamed };

  Event event = Event::loaded;
  int64_t line = 0;    ///< From 1.
  std::string symbol;  ///< Mangled or not. One of these two may be empty.
  std::string path;
  std::optional<std::array<int64_t, 3>> grid;  ///< In workgroups.

  const std::string& name() const { return symbol.empty() ? path : symbol; }
};

struct LogFindings {
  std::optional<LoggedKernel> kernel;
  std::optional<int64_t> fault_line;
  /// The first that tells of an ECC failure or of work that the runtime refused.
  std::optional<int64_t> machine_failure_line;
  std::string chip;  ///< That of the last path that went through a chip's folder.
  /// The last one before `kernel` whose name speaks of attention, if that of `kernel` does not.
  std::string earlier_attention;
};

/// Takes a log piece by piece, and keeps little of it.
class LogReader {
 public:
  void add(std::string_view text);
  /// True once the rest of the log can change nothing.
  bool has_enough() const;
  LogFindings finish();

 private:
  void read_line();
  void take(LoggedKernel kernel);

  std::string line_;
  int64_t number_ = 1;
  LogFindings found_;
  std::string last_attention_;
  std::map<std::string, std::string> paths_;  ///< By symbol.
  bool awaits_grid_ = false;
};

/// For a line that was pasted, in which the bare name of a file will do too.
LogFindings findings_in_line(const std::string& line);

/// The file may be gzipped, and "-" is standard input. Throws UsageError.
LogFindings read_log(const std::string& path);

}  // namespace pa
