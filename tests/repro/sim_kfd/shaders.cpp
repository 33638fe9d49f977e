#include "tests/repro/sim_kfd/shaders.hpp"

#include <algorithm>

#include <elf.h>

#include "tests/repro/sim_kfd/script.hpp"

namespace pa::sim_kfd {
namespace {

// Offsets in a kernel descriptor.
constexpr uint64_t static_lds_field = 0;
constexpr uint64_t entry_field = 16;

/// A descriptor does not say where its code ends.
constexpr uint64_t longest_kernel = 128 * KiB;

sim::Region region_with(uint64_t address, const std::vector<sim::Region>& regions) {
  for (const sim::Region& region : regions) {
    if (address - region.address < region.bytes.size()) return region;
  }
  give_up(fmt::format("a packet names {:#x}, which is not mapped", address));
}

/// In a loaded code object, the names of the kernels lie between the header and the descriptors.
/// ROCr's own kernels come with no header.
bool names_only_kernels_of_the_case(std::string_view before_descriptor) {
  const size_t header = before_descriptor.rfind(ELFMAG);
  return header != std::string_view::npos &&
         before_descriptor.find("__amd_rocclr_", header) == std::string_view::npos &&
         before_descriptor.find("pa_service_", header) == std::string_view::npos;
}

}  // namespace

const Shaders::Kernel& Shaders::kernel_at(uint64_t descriptor) {
  if (const auto found = kernels_.find(descriptor); found != kernels_.end()) return found->second;
  const sim::Region code = region_with(descriptor, memory_.regions());
  const uint64_t offset = descriptor - code.address;
  const uint64_t entry = offset + read_at<int64_t>(code.bytes, offset + entry_field);
  Kernel kernel{
      .program = sim::Program({.target = sim::Target::gfx942,
                               .bytes = Bytes(code.bytes.begin(), code.bytes.end()),
                               .load_address = code.address,
                               .code_begin = entry,
                               .code_end = std::min(code.bytes.size(), entry + longest_kernel)}),
      .load_address = code.address,
      .static_lds = read_at<uint32_t>(code.bytes, offset + static_lds_field),
      .is_of_the_case = names_only_kernels_of_the_case(text_of(code.bytes.first(offset)))};
  return kernels_.emplace(descriptor, std::move(kernel)).first->second;
}

bool Shaders::is_of_the_case(const hsa_kernel_dispatch_packet_t& packet) {
  return kernel_at(packet.kernel_object).is_of_the_case;
}

std::optional<sim::Stop> Shaders::run(const hsa_kernel_dispatch_packet_t& packet) {
  const Kernel& kernel = kernel_at(packet.kernel_object);
  sim::Dispatch dispatch{
      .descriptor = packet.kernel_object - kernel.load_address,
      .grid = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
      .block = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
      .dynamic_lds = packet.group_segment_size - kernel.static_lds};
  for (size_t axis = 0; axis < 3; ++axis) {
    if (dispatch.grid.at(axis) % dispatch.block.at(axis) != 0) give_up("a partial workgroup");
    dispatch.grid.at(axis) /= dispatch.block.at(axis);
  }

  std::vector<sim::Region> regions = memory_.regions();
  const auto arguments = reinterpret_cast<uint64_t>(packet.kernarg_address);
  const sim::Region pool = region_with(arguments, regions);
  const auto rest = pool.bytes.subspan(arguments - pool.address);
  dispatch.arguments = rest.first(std::min(rest.size(), page));
  // The program has its own copy of that mapping.
  std::erase_if(regions,
                [&](const sim::Region& region) { return region.address == kernel.load_address; });
  return sim::run(kernel.program, dispatch, regions, {.threads = 1}).stop;
}

}  // namespace pa::sim_kfd
