#include "sweep/audit/request.hpp"

#include <algorithm>
#include <filesystem>

#include "repro/case/fields.hpp"
#include "repro/case/spelling.hpp"
#include "repro/source/aiter.hpp"
#include "repro/source/bundled.hpp"
#include "repro/source/git.hpp"
#include "repro/source/symbol_search.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "sweep/matrix/matrix.hpp"

namespace pa::sweep::audit {
namespace {

/// As long as git's own abbreviations get in the largest repositories.
constexpr size_t commit_digits = 12;

std::vector<std::string> files_named(const std::string& flag, const std::string& typed) {
  Axis files{&field("kernel")};
  files.add_values(typed, "");
  for (const std::string& file : files.values) {
    if (is_bundled(file)) {
      open_bundled(file)->targets();
    } else if (!std::filesystem::exists(file)) {
      throw UsageError("--{} {}: no such file or folder", flag, file);
    }
  }
  return files.values;
}

std::string commit_in(const Case& pins, const std::string& flag, const std::string& rev) {
  try {
    return Git(pins.repository()).commit(rev).substr(0, commit_digits);
  } catch (const ToolError& error) {
    throw UsageError("--{}: {}", flag, error.what());
  }
}

void pin(Request& request, const Field& pinned, const std::string& typed) {
  Axis axis{&pinned};
  if (pinned.name == "device") {
    axis.add_values(typed, "");
    pool_gpus(axis, request.gpus);
  } else {
    axis.add_value(typed, "");
  }
  if (axis.values.size() != 1) throw UsageError("--{}: an audit takes one value", pinned.name);
  pinned.set(request.pins, axis.values[0]);
}

void check_flags(const Arguments& arguments) {
  const auto is_given = [&](const char* flag) { return arguments.has(flag); };
  if (std::ranges::count_if(std::array{"aiter", "git", "kernel"}, is_given) != 1)
    throw UsageError("give one of --aiter DIR, --git DIR and --kernel FILE...");
  for (const char* flag : {"load", "dump", "replay", "mix", "duration"}) {
    if (is_given(flag)) throw UsageError("an audit makes its own cases, so it takes no --{}", flag);
  }
  for (const char* flag : {"path", "rev"}) {
    if (is_given(flag) && is_given("kernel")) throw UsageError("--{} needs --aiter or --git", flag);
  }
  for (const auto& [name, value] : arguments.options) {
    if (trim(value).empty()) throw UsageError("--{} needs a value", name);
  }
}

void check_pins(Case pins) {
  pins.fit = true;  // What is not pinned is still open.
  if (!pins.git.empty()) pins.path = "any";
  validate(pins);
}

void settle_revisions(Request& request, const Arguments& arguments) {
  Case& pins = request.pins;
  bool is_in_git = true;
  try {
    if (!pins.aiter.empty() && pins.rev.empty())
      is_in_git = !aiter_tree(pins.aiter, "").commit().empty();
  } catch (const ToolError& error) {
    throw UsageError("{}", error.what());
  }
  if (is_in_git) pins.rev = commit_in(pins, "rev", pins.rev.empty() ? "HEAD" : pins.rev);
  if (const auto since = arguments.last("since")) request.since = commit_in(pins, "since", *since);
}

/// None for a part of a name, which then picks among the kernels of every file.
std::vector<std::string> files_with_symbol(const Case& pins) {
  Tree tree = aiter_tree(pins.aiter, pins.rev);
  const SymbolHomes homes = find_symbol(tree, "hsa", split_symbol(pins.symbol).name);
  if (!homes.is_mentioned)
    throw ToolError("no binary of {} has a kernel {}", tree.name(), pins.symbol);
  std::vector<std::string> paths = homes.paths;
  const auto is_for_another_chip = [&](const std::string& path) {
    return !pins.arch.empty() && !chip_in(path).empty() && chip_in(path) != pins.arch;
  };
  if (!std::ranges::all_of(paths, is_for_another_chip)) std::erase_if(paths, is_for_another_chip);
  return paths;
}

}  // namespace

std::vector<std::string> Request::flags() const {
  std::vector<std::string> words =
      texts_of(kernels, [](const std::string& kernel) { return "--kernel=" + kernel; });
  for (const std::string& pattern : patterns) words.push_back("--path=" + pattern);
  if (!since.empty()) words.push_back("--since=" + since);
  for (const Field& each : fields()) {
    if (!each.is_given(pins)) continue;
    std::string value = each.name == "device" && !gpus.empty() ? join(gpus, ",") : each.get(pins);
    words.push_back(fmt::format("--{}={}", each.name, value.empty() ? "none" : value));
  }
  return words;
}

std::string Request::title() const {
  const auto name_of_file = [](const std::string& path) {
    return std::filesystem::path(path).filename().string();
  };
  std::string what = pins.aiter.empty() ? name_of_file(pins.git) : "AITER";
  if (kernels.size() == 1) what = name_of_file(kernels[0]);
  if (kernels.size() > 1)
    what = fmt::format("{} and {} more", name_of_file(kernels[0]), kernels.size() - 1);
  return fmt::format("Audit of {}{}{}", what, pins.rev.empty() ? "" : " at " + pins.rev,
                     since.empty() ? "" : ", since " + name_of_file(since));
}

bool has_source(const Arguments& arguments) {
  return arguments.has("aiter") || arguments.has("git") || arguments.has("kernel");
}

Request request_from(const Arguments& arguments) {
  check_flags(arguments);
  Request request{.patterns = arguments.all("path")};
  for (const auto& [name, value] : arguments.options) {
    if (name == "kernel") {
      std::ranges::copy(files_named(name, value), std::back_inserter(request.kernels));
    } else if (const Field* given = find_field(name); given && name != "path" && name != "fit") {
      pin(request, *given, value);
    }
  }
  check_pins(request.pins);
  if (request.kernels.empty()) {
    settle_revisions(request, arguments);
    if (!request.pins.aiter.empty() && request.patterns.empty() && !request.pins.symbol.empty())
      request.patterns = files_with_symbol(request.pins);
  } else if (const auto since = arguments.last("since")) {
    const auto files = files_named("since", *since);
    if (files.size() > 1) throw UsageError("--since takes one file or folder");
    request.since = files[0];
  }
  return request;
}

}  // namespace pa::sweep::audit
