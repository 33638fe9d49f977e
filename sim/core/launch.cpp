// The layouts and the order of registers are those of LLVM's "User Guide for AMDGPU Backend", under
// "Kernel Descriptor" and "Initial Kernel Execution State".
#include "sim/core/launch.hpp"

#include "sim/core/fault.hpp"
#include "sim/core/wave.hpp"

namespace pa::sim {
namespace {

constexpr u64 packet_address = first_free_address / 4;
constexpr u64 arguments_address = first_free_address / 2;

constexpr u32 max_threads = 1024;
constexpr u64 max_scratch = 128 * KiB;
/// Granted beyond the fixed size to a kernel that recurses or calls through pointers.
constexpr u64 dynamic_stack = 16 * KiB;
/// Compilers widen loads of the last arguments, which is safe because runtimes pool them in pages.
constexpr u64 arguments_padding = 4 * KiB;
/// A kernel that preloads arguments starts with this much code for firmware that cannot.
constexpr u64 preload_prologue = 256;

/// Bits of KERNEL_CODE_PROPERTIES.
enum Property {
  private_segment_buffer,
  dispatch_ptr,
  queue_ptr,
  kernarg_segment_ptr,
  dispatch_id,
  flat_scratch_init,
  private_segment_size,
  uses_dynamic_stack = 11,
};

/// HSA's hsa_kernel_dispatch_packet_t.
struct Packet {
  u16 header = 2;  ///< The packet type "kernel dispatch".
  u16 dimensions = 3;
  std::array<u16, 4> workgroup_size{};
  Dim3 grid_size{};  ///< In threads.
  u32 private_segment_size = 0;
  u32 group_segment_size = 0;
  u64 kernel_object = 0;
  u64 kernarg_address = arguments_address;
  std::array<u64, 2> unused{};
};
static_assert(sizeof(Packet) == 64);

}  // namespace

struct Launch::Descriptor {
  u32 group_segment_fixed_size;
  u32 private_segment_fixed_size;
  u64 kernarg_size_and_reserved;
  u64 entry_offset;  ///< From the descriptor; it may wrap around.
  std::array<u32, 5> reserved;
  u32 rsrc3;
  u32 rsrc1;
  u32 rsrc2;
  u16 properties;
  u16 kernarg_preload;
  u32 reserved_too;

  bool has(Property property) const { return bit(properties, property); }
  u32 preload_length() const { return field(kernarg_preload, 6, 0); }
  u32 preload_offset() const { return field(kernarg_preload, 15, 7); }
  /// The first value of the MODE register.
  u32 mode() const {
    return field(rsrc1, 19, 12) | field(rsrc1, 21, 21) << 8 | field(rsrc1, 23, 23) << 9 |
           field(rsrc2, 30, 24) << 12 | field(rsrc1, 26, 26) << 23;
  }
};

Dim3 coordinates(u64 index, const Dim3& size) {
  return {static_cast<u32>(index % size[0]), static_cast<u32>(index / size[0] % size[1]),
          static_cast<u32>(index / size[0] / size[1])};
}

Launch::Launch(Code& program, const Dispatch& dispatch, std::span<const Region> regions)
    : code(program),
      grid(dispatch.grid),
      block(dispatch.block),
      arguments_(dispatch.arguments.begin(), dispatch.arguments.end()) {
  static_assert(sizeof(Descriptor) == 64);
  const auto descriptor = read_at<Descriptor>(code.image.bytes, dispatch.descriptor);
  mode_ = descriptor.mode();
  rsrc2_ = descriptor.rsrc2;
  try {
    entry_ = code.instruction_at(dispatch.descriptor + descriptor.entry_offset +
                                 (descriptor.preload_length() != 0 ? preload_prologue : 0));
  } catch (const Fault&) {
    throw ToolError("the kernel descriptor's entry point is not an instruction");
  }

  check_geometry();
  size_memories(descriptor, dispatch.dynamic_lds);
  arguments_.resize(round_up<u64>(arguments_.size() + 1, arguments_padding));
  write_packet(descriptor, code.image.load_address + dispatch.descriptor);
  choose_user_sgprs(descriptor);

  const u32 id_dimensions = field(rsrc2_, 12, 11) + 1;
  thread_ids_.resize(waves);
  for (u32 thread = 0; thread < threads_; ++thread) {
    const auto [x, y, z] = coordinates(thread, block);
    thread_ids_[thread / wave_size][thread % wave_size] =
        x | (id_dimensions > 1 ? y << 10 : 0) | (id_dimensions > 2 ? z << 20 : 0);
  }

  memory.add({"the dispatch packet", packet_address, packet_, true});
  memory.add({"the kernel arguments", arguments_address, arguments_, true});
  memory.add({"the code object", code.image.load_address, program.image.bytes});
  for (const Region& region : regions) memory.add(region);
}

void Launch::check_geometry() {
  u64 threads = 1;
  workgroups = 1;
  for (int axis = 0; axis < 3; ++axis) {
    threads *= std::min(block[axis], max_threads + 1);
    if (grid[axis] == 0 || u64{grid[axis]} * block[axis] > UINT32_MAX ||
        workgroups > u64{INT64_MAX} / grid[axis]) {
      throw ToolError("cannot launch a grid of {} x {} x {} workgroups", grid[0], grid[1], grid[2]);
    }
    workgroups *= grid[axis];
  }
  if (threads == 0 || threads > max_threads) {
    throw ToolError("cannot launch workgroups of {} x {} x {} threads: the range is 1 to {}",
                    block[0], block[1], block[2], max_threads);
  }
  threads_ = static_cast<u32>(threads);
  waves = static_cast<int>(ceil_div(threads_, wave_size));
}

void Launch::size_memories(const Descriptor& descriptor, u32 dynamic_lds) {
  const bool gfx950 = code.image.target == Target::gfx950;
  const u64 lds = u64{descriptor.group_segment_fixed_size} + dynamic_lds;
  const u64 max_lds = (gfx950 ? 160 : 64) * KiB;
  if (lds > max_lds) {
    throw ToolError("the kernel needs {} bytes of LDS, and {} has {}", lds,
                    gfx950 ? "gfx950" : "gfx942", max_lds);
  }
  lds_size = static_cast<u32>(lds);
  lds_granted = round_up(lds_size, gfx950 ? 1280 : 512);

  const u64 scratch = descriptor.private_segment_fixed_size;
  if (scratch > max_scratch) {
    throw ToolError("the kernel needs {} bytes of scratch for each lane, and the limit is {}",
                    scratch, max_scratch);
  }
  scratch_size = static_cast<u32>(round_up(scratch, 16) +
                                  (descriptor.has(uses_dynamic_stack) ? dynamic_stack : 0));
}

void Launch::write_packet(const Descriptor& descriptor, u64 kernel_object) {
  Packet packet{.private_segment_size = descriptor.private_segment_fixed_size,
                .group_segment_size = lds_size,
                .kernel_object = kernel_object};
  for (int axis = 0; axis < 3; ++axis) {
    packet.workgroup_size[axis] = static_cast<u16>(block[axis]);
    packet.grid_size[axis] = grid[axis] * block[axis];
  }
  // The queue follows the packet. Kernels for these chips ask for it and read nothing from it.
  packet_.resize(4 * KiB);
  std::memcpy(packet_.data(), &packet, sizeof packet);
}

void Launch::choose_user_sgprs(const Descriptor& descriptor) {
  if (descriptor.has(private_segment_buffer) || descriptor.has(flat_scratch_init)) {
    throw ToolError("the kernel descriptor sets up scratch as chips before gfx942 do");
  }
  const auto add_pair = [&](Property property, u64 value) {
    if (!descriptor.has(property)) return;
    user_sgprs_.insert(user_sgprs_.end(), {field(value, 31, 0), field(value, 63, 32)});
  };
  add_pair(dispatch_ptr, packet_address);
  add_pair(queue_ptr, packet_address + sizeof(Packet));
  add_pair(kernarg_segment_ptr, arguments_address);
  add_pair(dispatch_id, 0);
  if (descriptor.has(private_segment_size)) user_sgprs_.push_back(scratch_size);
  for (u32 i = 0; i < descriptor.preload_length(); ++i) {
    user_sgprs_.push_back(read_at<u32>(arguments_, (descriptor.preload_offset() + i) * 4));
  }

  const u32 count = field(rsrc2_, 5, 1);
  if (user_sgprs_.size() > count) {
    throw ToolError("the kernel descriptor enables {} user SGPRs and counts {}", user_sgprs_.size(),
                    count);
  }
  user_sgprs_.resize(count);
}

void Launch::start(Wave& wave, const Dim3& workgroup) const {
  u32* sgpr = std::ranges::copy(user_sgprs_, wave.s.data()).out;
  for (int axis = 0; axis < 3; ++axis) {
    if (bit(rsrc2_, 7 + axis)) *sgpr++ = workgroup[axis];
  }
  if (bit(rsrc2_, 10)) *sgpr = (wave.index == 0 ? 1U << 31 : 0) | wave.index << 6 | waves;

  const u32 lanes = std::min<u32>(threads_ - wave.index * wave_size, wave_size);
  wave.set_exec(all_lanes >> (wave_size - lanes));
  wave.v[0] = thread_ids_[wave.index];
  wave.mode = {mode_};
  wave.scc = false;
  wave.clock = 0;
  wave.next = entry_;
  wave.state = Wave::State::running;
}

}  // namespace pa::sim
