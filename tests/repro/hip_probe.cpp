// Places tensors on hip:0 and never touches them, so they can be far larger than the machine.
//
//   hip_probe POOL_MIB SLOTS TENSOR_KIB
//
// Each slot has ten tensors of that size, and all share the pools K and V. It prints how many
// blocks have no other within 4 GiB, and then the device's note on its guards.
#include <algorithm>
#include <cstdio>
#include <list>
#include <map>

#include "repro/device/placement.hpp"

namespace pa {
namespace {

int64_t count_isolated(const std::map<uint64_t, Block>& blocks) {
  return std::ranges::count_if(blocks, [&](const auto& entry) {
    const auto above = blocks.upper_bound(entry.first);
    const auto self = std::prev(above);
    const bool is_clear_above =
        above == blocks.end() || above->first - entry.second.end() >= guard_span;
    const bool is_clear_below =
        self == blocks.begin() || entry.first - std::prev(self)->second.end() >= guard_span;
    return is_clear_above && is_clear_below;
  });
}

void probe(uint64_t pool_bytes, size_t slots, uint64_t tensor_bytes) {
  std::list<Buffer> owned;
  std::vector<Buffer*> buffers;
  const auto add = [&](const std::string& name, Buffer::Role role, uint64_t size) {
    owned.push_back({name, Element::int32, role, Mapping(size)});
    buffers.push_back(&owned.back());
  };
  add("K", Buffer::Role::pool, pool_bytes);
  for (int i = 0; i < 10; ++i) add(fmt::format("t{}", i), Buffer::Role::input, tensor_bytes);
  add("V", Buffer::Role::pool, pool_bytes);

  const std::unique_ptr<Device> device = open_hip({});
  const std::unique_ptr<Placer> placer = make_placer(*device, {});
  std::map<uint64_t, Block> blocks;
  for (size_t slot = 0; slot < slots; ++slot) {
    for (const Site& site : placer->place(buffers, slot)) blocks[site.block.address] = site.block;
  }
  fmt::print("{} of {} isolated\n{}\n", count_isolated(blocks), blocks.size(),
             device->guard_note());
}

}  // namespace
}  // namespace pa

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  try {
    pa::probe(std::stoull(argv[1]) * pa::MiB, std::stoull(argv[2]), std::stoull(argv[3]) * pa::KiB);
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
