// The GPU's memory and its page table. All memory is one sparse file, which also stands for
// /dev/kfd and the render node, so the runtime's calls of mmap() need no help.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include <linux/kfd_ioctl.h>

#include "sim/sim.hpp"

namespace pa::sim_kfd {

constexpr uint64_t page = 4 * KiB;

/// The GPU and the process share their addresses.
template <class T>
T* at(uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Any thread may call any method.
class Memory {
 public:
  Memory();

  /// A new descriptor of the file.
  int open() const;
  /// The offset of a part of the file that nothing else uses.
  uint64_t set_aside(uint64_t size);

  /// Fills in the handle and the offset in the file.
  void allocate(kfd_ioctl_alloc_memory_of_gpu_args& request);
  void free(uint64_t handle);
  uint64_t offset_of(uint64_t handle);

  /// A descriptor that stands for a buffer, and the way back.
  int export_buffer(uint64_t handle);
  uint64_t import_buffer(int descriptor);

  /// At the address that the buffer was allocated for.
  void map(uint64_t handle);
  void unmap(uint64_t handle);
  void map_part(uint64_t handle, uint64_t offset, uint64_t size, uint64_t address);
  void unmap_part(uint64_t address);

  /// All that the GPU can reach.
  std::vector<sim::Region> regions();

 private:
  struct Allocation {
    uint64_t address = 0;
    uint64_t offset = 0;
    std::span<std::byte> bytes;
    bool is_in_file = false;  ///< Or else it is memory of the process, which a driver would pin.
    bool is_on_host = false;
  };

  void report_host_memory() const;

  int file_;
  std::recursive_mutex mutex_;
  uint64_t file_size_ = page;  ///< To the runtime, an offset of 0 means none.
  uint64_t next_handle_ = 1;
  uint64_t host_bytes_ = 0;
  std::map<uint64_t, Allocation> allocations_;
  std::map<int, uint64_t> exported_;
  std::map<uint64_t, std::span<std::byte>> page_table_;
};

}  // namespace pa::sim_kfd
