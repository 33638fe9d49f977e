#include "repro/device/gpu_launch.hpp"

#include "support/log.hpp"

namespace pa::gpu {
namespace {

/// Nothing for a status that does not blame the kernel.
std::optional<Failure> failure_of(Status result) {
  const auto crash = [](Fault::Kind kind, const char* reason) {
    return Failure{.reason = reason, .fault = Fault{.kind = kind}};
  };
  switch (result) {
    case status::illegal_address:
    case status::invalid_address_space:
      return crash(Fault::Kind::memory, "illegal memory access");
    case status::misaligned_address:
      return crash(Fault::Kind::memory, "misaligned memory access");
    case status::stack_error:
      return crash(Fault::Kind::memory, "stack overflow");
    case status::illegal_instruction:
    case status::invalid_pc:
      return crash(Fault::Kind::illegal_instruction, "illegal instruction");
    case status::assertion:
      return crash(Fault::Kind::trap, "an assertion failed in the kernel");
    case status::launch_failure:
      return crash(Fault::Kind::trap, "the kernel raised an exception");
    case status::launch_timeout:
      return Failure{.verdict = Verdict::hang,
                     .reason = "the driver's watchdog ended the kernel",
                     .fault = Fault{.kind = Fault::Kind::watchdog}};
    default:
      return std::nullopt;
  }
}

}  // namespace

ModuleId Modules::load(const Binary& binary) {
  if (modules_.empty()) {
    const RuntimeCall mark("the making of a context", RuntimeCall::Pace::slow);
    driver_.activate();
    log::debug("created the context");
  }
  const auto& [name, load_data] = driver_.module_load_data;
  const RuntimeCall mark(name, RuntimeCall::Pace::slow);
  Handle module = 0;
  try {
    check(driver_.error_name, name,
          load_data(&module, images_.emplace_back(binary.image()).c_str()));
  } catch (const ToolError& error) {
    const std::string why = driver_.why_refused ? driver_.why_refused(binary) : "";
    if (why.empty()) throw;
    throw ToolError("{}: {}", error.what(), why);
  }
  modules_.push_back(module);
  return modules_.size() - 1;
}

Handle Modules::function_for(ModuleId module, const Launch& launch) {
  // CUDA loads a kernel's code only now.
  const auto& [name, get_function] = driver_.module_get_function;
  const RuntimeCall mark(name, RuntimeCall::Pace::slow);
  Handle function = 0;
  check(driver_.error_name, name,
        get_function(&function, modules_.at(module), launch.symbol.c_str()));
  if (driver_.allow_shared) driver_.allow_shared(function, launch.shared_bytes);
  return function;
}

Status start(const Driver& driver, Handle function, const Launch& launch, Handle stream) {
  Bytes arguments = launch.arguments;
  size_t size = arguments.size();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): both runtimes tag the list with 1 and 2.
  std::array<void*, 5> extra{reinterpret_cast<void*>(1), arguments.data(),
                             reinterpret_cast<void*>(2), &size, driver.end_of_extra};
  const auto& grid = launch.grid;
  const auto& block = launch.block;
  return driver.launch_kernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                              launch.shared_bytes, stream, nullptr, extra.data());
}

std::optional<Failure> wait(const Driver& driver, std::string_view starter, Status started) {
  const Status ended = driver.synchronize();
  // A blocking launch reports the fault itself. But HIP also gives 719 for a launch that it
  // refuses, and only a real fault makes the next call fail too.
  const Status result =
      ended == status::success && started == status::illegal_address ? started : ended;
  if (std::optional<Failure> failure = failure_of(result)) {
    failure->fault->message = fmt::format("{} ({})", driver.error_name(result), result);
    return failure;
  }
  check(driver.error_name, starter, started);
  check(driver.error_name, driver.synchronize.name, ended);
  return std::nullopt;
}

}  // namespace pa::gpu
