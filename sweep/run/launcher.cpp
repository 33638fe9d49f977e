#include "sweep/run/launcher.hpp"

#include <algorithm>
#include <filesystem>

#include "repro/case/command.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "sweep/run/result.hpp"

namespace pa::sweep {
namespace {

std::string find_repro() {
  if (const char* chosen = std::getenv("PA_REPRO"); chosen != nullptr && *chosen != '\0') {
    if (const auto path = find_program(chosen)) return *path;
    throw ToolError("PA_REPRO is '{}', which is not a program", chosen);
  }
  const std::string sibling = std::filesystem::path(own_path()).replace_filename("pa-repro");
  if (const auto path = find_program(sibling)) return *path;
  if (const auto path = find_program("pa-repro")) return *path;
  throw ToolError("pa-repro is neither beside pa-sweep nor on PATH; set PA_REPRO to its path");
}

/// pa-repro enforces the limit of each call itself. This one only ends a process that is stuck, so
/// it allows for a simulator far slower than ours.
double generous_limit(const Case& c) {
  constexpr double slowest_simulation = 1e7;  // Products of Q and K a second.
  constexpr double slowest_reference = 1e8;
  const Shape shape = c.largest_shape();
  // After a duration come at most the calls that had been prepared.
  int64_t calls = c.duration > 0 ? 32 + c.calls_in_a_window() : c.calls();
  if (c.is_stress()) calls += c.calls_in_a_window() + 2;  // A failure is replayed.
  double products = 1;
  for (const int64_t factor :
       {calls, shape.bs, shape.qlen, shape.ctx, c.num_q_heads, c.head_size}) {
    products *= static_cast<double>(factor);
  }
  if (!c.timeout) return 1800 + c.duration + products / slowest_simulation;
  return 60 + c.duration + *c.timeout * static_cast<double>(calls) + products / slowest_reference;
}

class ReproLauncher : public Launcher {
 public:
  explicit ReproLauncher(LaunchOptions options) : options_(std::move(options)) {}

  std::string command(const Case& c) const override { return case_command(c); }
  bool is_repro() const override { return true; }

  Job job(const Case& c, int threads) const override {
    if (program_.empty()) program_ = find_repro();
    Job job{case_arguments(c),
            options_.cell_timeout > 0 ? options_.cell_timeout : generous_limit(c)};
    job.argv.insert(job.argv.begin(), {program_, "--json", "--threads", std::to_string(threads)});
    job.argv.insert(job.argv.end(), options_.flags.begin(), options_.flags.end());
    if (options_.flags_for) std::ranges::copy(options_.flags_for(c), std::back_inserter(job.argv));
    return job;
  }

  Record judge(const Case& c, const Exit& exit) const override {
    try {
      Record record = parse_record(exit.out);
      if (!c.load.empty()) record.c.given = c.given;
      return record;
    } catch (const UsageError& error) {
      const std::string_view log = trim(exit.log);
      const std::string_view last_words = log.substr(log.rfind('\n') + 1, 300);
      return {.reason = fmt::format("pa-repro gave {} ({}){}{}", error.what(), exit.text(),
                                    last_words.empty() ? "" : ": ", last_words),
              .c = c,
              .total_seconds = exit.seconds};
    }
  }

 private:
  LaunchOptions options_;
  mutable std::string program_;
};

}  // namespace

std::unique_ptr<Launcher> repro_launcher(LaunchOptions options) {
  return std::make_unique<ReproLauncher>(std::move(options));
}

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace pa::sweep
