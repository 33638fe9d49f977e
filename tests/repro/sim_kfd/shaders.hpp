// The shader cores: runs the kernel of a dispatch packet on sim. The runtime's own kernels, which
// copy and fill, run there like any other.
#pragma once

#include <map>
#include <optional>

#include <hsa/hsa.h>

#include "tests/repro/sim_kfd/memory.hpp"

namespace pa::sim_kfd {

/// For one thread at a time. Kernels are known by their address, so none may be unloaded.
class Shaders {
 public:
  explicit Shaders(Memory& memory) : memory_(memory) {}

  /// False for the runtime's own kernels, and for pa-repro's `pa_service_` ones.
  bool is_of_the_case(const hsa_kernel_dispatch_packet_t& packet);
  std::optional<sim::Stop> run(const hsa_kernel_dispatch_packet_t& packet);

 private:
  struct Kernel {
    sim::Program program;
    uint64_t load_address = 0;  ///< Of the mapping that holds it.
    uint32_t static_lds = 0;
    bool is_of_the_case = false;
  };

  const Kernel& kernel_at(uint64_t descriptor);

  Memory& memory_;
  std::map<uint64_t, Kernel> kernels_;
};

}  // namespace pa::sim_kfd
