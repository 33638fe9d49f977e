// Starting a kernel on a GPU, and what its end says of it.
#pragma once

#include <list>
#include <vector>

#include "repro/device/gpu_driver.hpp"

namespace pa::gpu {

/// Keeps a reference to the driver.
class Modules {
 public:
  explicit Modules(const Driver& driver) : driver_(driver) {}

  /// As Device::load().
  ModuleId load(const Binary& binary);
  /// Looks up the launch's kernel, and readies it for that launch.
  Handle function_for(ModuleId module, const Launch& launch);

 private:
  const Driver& driver_;
  std::list<std::string> images_;  ///< Aligned, and ended by the zero that PTX needs.
  std::vector<Handle> modules_;
};

/// `stream` is 0 for the default one.
Status start(const Driver& driver, Handle function, const Launch& launch, Handle stream);

/// Waits for all that was started, of which the function `starter` last said `started`. Throws
/// ToolError for a status that does not blame a kernel.
std::optional<Failure> wait(const Driver& driver, std::string_view starter, Status started);

}  // namespace pa::gpu
