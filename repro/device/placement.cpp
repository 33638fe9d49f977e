// guard-end, guard-start and plain: a block for each buffer.
#include "repro/device/placement.hpp"

#include <algorithm>
#include <map>

#include "repro/attention/tensor_table.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// On each side of a tensor that `--guard` leaves out.
constexpr uint64_t unguarded_room = 2 * MiB;

bool names(const std::string& typed, const Buffer& buffer) {
  return typed == buffer.name || (buffer.name == joint_cache_name && is_cache(typed));
}

class BlockPlacer : public Placer {
 public:
  BlockPlacer(Device& device, PlacementRequest wanted)
      : device_(device), wanted_(std::move(wanted)) {}

  std::vector<Site> place(const std::vector<Buffer*>& buffers, size_t slot) override {
    std::vector<Site> sites;
    sites.reserve(buffers.size());
    for (const Buffer* buffer : buffers) {
      const size_t owner = buffer->role == Buffer::Role::pool ? 0 : slot;
      sites.push_back(site_for(*buffer, blocks_[{owner, buffer->name}]));
    }
    return sites;
  }

 private:
  struct Held {
    std::optional<Block> block;
    uint64_t asked_size = 0;  ///< A plain allocation may be larger.
  };

  /// Releases the block that a buffer had, unless it needs that size again. A larger one would
  /// make what a call can reach depend on the calls before it.
  void make_way(Held& held, uint64_t size) {
    if (held.block && held.asked_size == size) return;
    if (held.block) device_.release(*held.block);
    held = {.asked_size = size};
  }

  Site site_for(const Buffer& buffer, Held& held) {
    std::optional<Block>& block = held.block;
    BlockRequest request{buffer.name, buffer.bytes().size(), !buffer.is_writable()};
    if (wanted_.placement == Placement::plain) {
      make_way(held, request.size);
      if (!block) block = device_.allocate(request);
      return {block->address, *block};
    }
    const Guards guards = device_.guards();
    const bool guarded =
        wanted_.guard.empty() || std::ranges::any_of(wanted_.guard, [&](const std::string& typed) {
          return names(typed, buffer);
        });
    const uint64_t room = guarded ? wanted_.slack : std::max(wanted_.slack, unguarded_room);
    const uint64_t size = request.size;

    // Where a block can start at any byte, its address takes up the alignment and no gap is left.
    const bool exact = guards.granularity == 1;
    const uint64_t alignment =
        exact ? 1 : std::max<uint64_t>(wanted_.alignment, size_of(buffer.type));
    const uint64_t before = round_up(room, alignment);
    const uint64_t from_start = round_up(size + room, alignment);
    request.size =
        round_up(std::max<uint64_t>(before + from_start, exact ? 0 : 1), guards.granularity);
    const bool at_end = wanted_.placement == Placement::guard_end;
    make_way(held, request.size);
    const uint64_t offset = at_end ? request.size - from_start : before;
    if (!block) {
      uint64_t phase = usual_phase - (exact ? offset : 0);
      const bool straddles = wanted_.straddle && is_cache(buffer.name);
      if (straddles) phase = -line_within(buffer, offset, guards.granularity);
      block = device_.isolate(request, phase % guard_span);
      if (straddles && (block->address - phase) % guard_span != 0) refuse_to_straddle(buffer);
    }
    if (!at_end && !device_.guards().both_sides) {
      throw ToolError("--placement guard-start needs a guard before each tensor: {}",
                      device_.guard_note());
    }
    const uint64_t gap = at_end ? from_start - size : before;
    return {block->address + offset, *block, room == 0, guarded ? gap - room : 0};
  }

  [[noreturn]] static void refuse_to_straddle(const Buffer& buffer) {
    throw ToolError(
        "--straddle: this runtime cannot put {} ({}) at a chosen address; ROCm can from 6.2 on, "
        "and before ROCm 7 only for caches under 900 MiB in all",
        buffer.name, human_bytes(buffer.bytes().size()));
  }

  /// How far into the block the 4 GiB line should fall: near the middle of the buffer.
  static uint64_t line_within(const Buffer& buffer, uint64_t offset, uint64_t granularity) {
    const uint64_t size = buffer.bytes().size();
    const uint64_t line = granularity == 1 ? offset + size / 2 / 256 * 256
                                           : (offset + size / 2) / granularity * granularity;
    if (line <= offset) {
      throw ToolError(
          "--straddle needs a larger pool: {} has {}, and this device maps {} at a time",
          buffer.name, human_bytes(size), human_bytes(std::max<uint64_t>(granularity, 256)));
    }
    return line;
  }

  Device& device_;
  PlacementRequest wanted_;
  std::map<std::pair<size_t, std::string>, Held> blocks_;  ///< By slot and name.
};

}  // namespace

void check_guards(const std::vector<std::string>& guard, const Tensors& tensors) {
  std::vector<std::string> known = tensor_names();
  known.emplace_back("none");
  for (const auto& [name, tensor] : tensors) known.push_back(tensor.buffer->name);
  bool guards_one = guard.empty();
  for (const std::string& typed : guard) {
    if (std::ranges::count(known, typed) == 0) {
      throw UsageError("--guard: there is no tensor '{}'{}", typed, suggestion(typed, known));
    }
    guards_one = guards_one || typed == "none" ||
                 std::ranges::any_of(
                     tensors, [&](const auto& each) { return names(typed, *each.second.buffer); });
  }
  if (!guards_one)
    throw Unsupported("--guard {}: this launch takes no such tensor", join(guard, ","));
}

std::unique_ptr<Placer> make_placer(Device& device, PlacementRequest request) {
  if (request.placement == Placement::torch) return make_torch_placer(device);
  return std::make_unique<BlockPlacer>(device, std::move(request));
}

}  // namespace pa
