// What the command processor works out before a dispatch starts: from the kernel descriptor and the
// geometry to the resources and first registers of every wave.
#pragma once

#include <array>
#include <vector>

#include "sim/core/memory.hpp"
#include "sim/decode/code.hpp"

namespace pa::sim {

using Dim3 = std::array<u32, 3>;

/// The coordinates of item `index` of `size`, where x runs fastest.
Dim3 coordinates(u64 index, const Dim3& size);

class Launch {
 public:
  /// Throws ToolError when the chip would refuse the dispatch.
  Launch(Code& program, const Dispatch& dispatch, std::span<const Region> regions);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  /// Sets the registers that hardware sets, and makes the wave ready to run.
  void start(Wave& wave, const Dim3& workgroup) const;
  u32 entry_pc() const { return entry_->pc; }

  const Code& code;
  Memory memory;
  Dim3 grid;
  Dim3 block;
  u64 workgroups = 0;
  int waves = 0;         ///< In each workgroup.
  u32 lds_size = 0;      ///< As asked for.
  u32 lds_granted = 0;   ///< Rounded up to the chip's allocation unit.
  u32 scratch_size = 0;  ///< For each lane.

 private:
  struct Descriptor;
  void check_geometry();
  void size_memories(const Descriptor& descriptor, u32 dynamic_lds);
  void write_packet(const Descriptor& descriptor, u64 kernel_object);
  void choose_user_sgprs(const Descriptor& descriptor);

  Bytes arguments_;
  Bytes packet_;
  std::vector<u32> user_sgprs_;
  std::vector<Reg> thread_ids_;  ///< v0 of each wave.
  const Instruction* entry_ = nullptr;
  u32 threads_ = 0;
  u32 mode_ = 0;
  u32 rsrc2_ = 0;
};

}  // namespace pa::sim
