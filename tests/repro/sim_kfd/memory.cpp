#include "tests/repro/sim_kfd/memory.hpp"

#include <cstdlib>
#include <fstream>
#include <utility>

#include <sys/mman.h>
#include <unistd.h>

#include "tests/repro/sim_kfd/script.hpp"

namespace pa::sim_kfd {

Memory::Memory() : file_(memfd_create("sim-kfd", MFD_CLOEXEC)) {
  if (file_ < 0) give_up("memfd_create failed");
}

int Memory::open() const { return dup(file_); }

uint64_t Memory::set_aside(uint64_t size) {
  const std::scoped_lock lock(mutex_);
  // The runtime rounds the offset of a doorbell down to two pages.
  const uint64_t offset = round_up(file_size_, 2 * page);
  file_size_ = offset + round_up(size, page);
  if (ftruncate(file_, static_cast<off_t>(file_size_)) != 0) give_up("ftruncate failed");
  return offset;
}

void Memory::allocate(kfd_ioctl_alloc_memory_of_gpu_args& request) {
  const std::scoped_lock lock(mutex_);
  const bool is_pinned = (request.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) != 0;
  Allocation made{.address = request.va_addr,
                  .is_in_file = !is_pinned,
                  .is_on_host = is_pinned || (request.flags & KFD_IOC_ALLOC_MEM_FLAGS_GTT) != 0};
  if (is_pinned) {
    made.bytes = {at<std::byte>(request.mmap_offset), request.size};
  } else {
    made.offset = set_aside(request.size);
    void* view = mmap(nullptr, request.size, PROT_READ | PROT_WRITE, MAP_SHARED, file_,
                      static_cast<off_t>(made.offset));
    if (view == MAP_FAILED) give_up("mmap failed");
    made.bytes = {static_cast<std::byte*>(view), request.size};
    request.mmap_offset = made.offset;
  }
  request.handle = next_handle_++;
  allocations_[request.handle] = made;
  if (!made.is_on_host) return;
  host_bytes_ += request.size;
  report_host_memory();
}

void Memory::report_host_memory() const {
  const char* path = std::getenv("SIM_KFD_HOST_MEMORY");
  if (path != nullptr) std::ofstream(path, std::ios::app) << host_bytes_ << '\n';
}

void Memory::free(uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  const Allocation freed = allocations_.at(handle);
  allocations_.erase(handle);
  if (freed.is_on_host) host_bytes_ -= freed.bytes.size();
  if (!freed.is_in_file) return;
  madvise(freed.bytes.data(), freed.bytes.size(), MADV_REMOVE);
  munmap(freed.bytes.data(), freed.bytes.size());
}

uint64_t Memory::offset_of(uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  return allocations_.at(handle).offset;
}

int Memory::export_buffer(uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  const int descriptor = open();
  exported_[descriptor] = handle;
  return descriptor;
}

uint64_t Memory::import_buffer(int descriptor) {
  const std::scoped_lock lock(mutex_);
  return exported_.at(descriptor);
}

void Memory::map(uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  const Allocation& allocation = allocations_.at(handle);
  page_table_[allocation.address] = allocation.bytes;
}

void Memory::unmap(uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  page_table_.erase(allocations_.at(handle).address);
}

void Memory::map_part(uint64_t handle, uint64_t offset, uint64_t size, uint64_t address) {
  const std::scoped_lock lock(mutex_);
  page_table_[address] = allocations_.at(handle).bytes.subspan(offset, size);
}

void Memory::unmap_part(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  page_table_.erase(address);
}

std::vector<sim::Region> Memory::regions() {
  const std::scoped_lock lock(mutex_);
  std::vector<sim::Region> all;
  all.reserve(page_table_.size());
  for (const auto& [address, bytes] : page_table_) all.push_back({"", address, bytes});
  return all;
}

}  // namespace pa::sim_kfd
