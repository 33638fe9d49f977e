// The runtime's part of a launch on the simulator: loading a code object, finding a kernel in it,
// and filling the arguments that the caller never sees.
#pragma once

#include <set>
#include <string_view>

#include "repro/binary/amd_code_object.hpp"
#include "sim/sim.hpp"

namespace pa {

/// True for the chips whose code sim can read and run.
inline bool is_simulated(std::string_view arch) { return arch == "gfx942" || arch == "gfx950"; }

class SimModule {
 public:
  /// Callers keep their regions at or above this address, clear of the loaded code.
  static constexpr uint64_t first_free_address = 2 * sim::first_free_address;

  /// Throws ToolError for a damaged file, or one for a chip that is not simulated.
  explicit SimModule(ByteView code_object);
  /// As it runs on `arch`. Of its kernels, which may be thousands, only `symbols` are decoded.
  SimModule(ByteView code_object, std::vector<KernelInfo> kernels, const std::string& arch,
            std::set<std::string> symbols = {});

  /// Decodes that kernel too.
  void include(const std::string& symbol);

  const sim::Program& program() const { return program_; }
  const KernelInfo& kernel(std::string_view symbol) const;

  /// `dispatch.arguments` holds the caller's arguments alone; the descriptor is filled in here.
  sim::Result launch(std::string_view symbol, sim::Dispatch dispatch,
                     std::span<const sim::Region> memory, const sim::Options& options) const;

 private:
  std::vector<KernelInfo> kernels_;
  std::set<std::string> decoded_;
  sim::Program program_;
};

}  // namespace pa
