#include "repro/intake/logged_kernel.hpp"

#include <algorithm>
#include <filesystem>

#include "repro/binary/signature.hpp"
#include "repro/case/fields.hpp"
#include "repro/family/resolver.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"

namespace pa {
namespace {

bool has_file(const Case& c) {
  try {
    const auto source = open_source(c);
    source->files_of(c, likely_arch(c, *source));
    return true;
  } catch (const ToolError&) {
    return false;
  }
}

/// The server's AITER may be of another revision, which kept the file in another folder.
Arguments::Given aiter_flag(const LoggedKernel& kernel, Case c) {
  const std::string name = std::filesystem::path(kernel.path).filename();
  const size_t root = kernel.path.rfind("hsa/");
  for (const std::string& path :
       {root == std::string::npos ? "" : kernel.path.substr(root), name}) {
    c.path = path;
    if (!path.empty() && has_file(c)) return {"path", path};
  }
  if (kernel.symbol.empty()) return {"path", name};
  return {"symbol", kernel.symbol};
}

/// Null when the symbol does not tell which.
const LaunchDescription* launch_of(const std::string& symbol, const Description& description) {
  if (description.launches.size() == 1) return &description.launches.front();
  KernelInfo logged{.symbol = symbol};
  read_signature(logged);
  const auto runs_it = [&](const LaunchDescription& launch) { return launch.may_run(logged); };
  if (std::ranges::count_if(description.launches, runs_it) != 1) return nullptr;
  return &*std::ranges::find_if(description.launches, runs_it);
}

}  // namespace

std::string story_of(const LogFindings& found) {
  const LoggedKernel& kernel = *found.kernel;
  const std::string named = fmt::format("line {} names {}", kernel.line, kernel.name());
  if (found.machine_failure_line) {
    return fmt::format("{}; line {} tells of a failure of the GPU or its runtime, not of a kernel",
                       named, *found.machine_failure_line);
  }
  if (kernel.event == LoggedKernel::Event::blamed) return named + " as the kernel at fault";
  if (!found.fault_line) return named + ", the last kernel; no line tells of a GPU fault";
  std::string story =
      fmt::format("{}, the last kernel before the fault on line {}", named, *found.fault_line);
  if (kernel.event == LoggedKernel::Event::launched) return story;
  return story + "; it was the last to be loaded, and need not be the last that ran";
}

Reading flags_for_kernel(const LogFindings& found, const Case& typed) {
  const LoggedKernel& kernel = *found.kernel;
  Reading reading;
  if (typed.repository().empty() && !field("kernel").is_given(typed))
    throw UsageError("say where the binary of {} is, with --aiter or --kernel", kernel.name());
  if (!found.earlier_attention.empty()) {
    reading.remarks.push_back("for the last attention kernel before it, give --symbol " +
                              found.earlier_attention);
  }
  Case c = typed;
  if (!found.chip.empty() && c.arch.empty()) {
    c.arch = found.chip;
    reading.flags.push_back({"arch", c.arch});
  }
  if (!c.symbol.empty() || (!c.aiter.empty() && !c.path.empty())) {
    reading.remarks.emplace_back("the flags name a kernel, so that one is taken");
  } else if (!c.aiter.empty()) {
    reading.flags.push_back(aiter_flag(kernel, c));
  } else if (!kernel.symbol.empty()) {
    reading.flags.push_back({"symbol", kernel.symbol});
  }
  return reading;
}

Reading flags_for_grid(const std::array<int64_t, 3>& grid, const Case& c) {
  Reading reading;
  try {
    const auto source = open_source(c);
    Resolver resolver(c, *source, nominal_chip(likely_arch(c, *source)));
    const LaunchDescription* launch = launch_of(c.symbol, resolver.first_kernel(c).description());
    if (launch == nullptr) return reading;
    for (size_t axis = 0; axis < launch->grid.size(); ++axis) {
      const Field* size = find_field(launch->grid[axis].text());
      if (size != nullptr && size->has(trait::fitted))
        reading.flags.push_back({size->name, std::to_string(grid.at(axis))});
    }
  } catch (const Error& error) {
    log::debug("the grid tells nothing: {}", error.what());  // Running the case will say why.
  }
  return reading;
}

}  // namespace pa
