// `--exec`: any program as the reproducer.
#pragma once

#include <variant>

#include "repro/case/fields.hpp"
#include "sweep/run/launcher.hpp"

namespace pa::sweep {

class ExecLauncher : public Launcher {
 public:
  /// Splits `command` into words as a shell would, before any value goes in, so a value is never
  /// more than part of one word. Throws UsageError on an unknown {name}, and on what needs a shell.
  explicit ExecLauncher(std::string_view command, double cell_timeout = 0);

  std::string command(const Case& c) const override;
  Job job(const Case& c, int threads) const override;
  Record judge(const Case& c, const Exit& exit) const override;
  bool is_repro() const override { return false; }

  bool uses(const Field& field) const;
  /// The program and, when that is an interpreter, its script. Throws UsageError when the program
  /// does not exist.
  std::vector<std::string> files() const;

 private:
  struct GpuIndex {};
  using Piece = std::variant<std::string, const Field*, GpuIndex>;

  static std::vector<Piece> parse_word(std::string_view word);
  std::vector<std::string> words(const Case& c) const;

  std::vector<std::vector<Piece>> words_;
  double cell_timeout_;
};

}  // namespace pa::sweep
