#include "support/log.hpp"

#include <memory>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace pa::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance("pa", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return instance;
}

}  // namespace

void configure(const std::string& program, bool verbose) {
  logger().set_pattern(verbose ? program + ": [%T.%e] %v" : program + ": %v");
  logger().set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}

void write(Level level, std::string_view message) {
  switch (level) {
    case Level::debug:
      return logger().debug(message);
    case Level::info:
      return logger().info(message);
    case Level::warning:
      return logger().warn("warning: " + std::string(message));
    case Level::error:
      return logger().error("error: " + std::string(message));
  }
}

}  // namespace pa::log
