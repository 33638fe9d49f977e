// Messages for people, on standard error. spdlog stays behind this header: it is slow to compile.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace pa::log {

enum class Level { debug, info, warning, error };

/// Prefixes each message with `program`. Debug messages show only when `verbose`.
void configure(const std::string& program, bool verbose);

void write(Level level, std::string_view message);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace pa::log
