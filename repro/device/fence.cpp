#include "repro/device/fence.hpp"

#include <sys/mman.h>

#include "support/posix.hpp"

namespace pa::gpu {
namespace {

/// At `range.address` if that is free, and else anywhere.
void* map_nothing(const Block& range) {
  return mmap(pointer_to(range.address), range.size, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void let_go(uint64_t begin, uint64_t end) {
  if (begin < end) munmap(pointer_to(begin), end - begin);
}

/// False when some of those addresses are in use.
bool hold(uint64_t begin, uint64_t end) {
  if (begin == end) return true;
  void* held = map_nothing({begin, end - begin});
  if (held == pointer_to(begin)) return true;
  if (held != MAP_FAILED) munmap(held, end - begin);
  return false;
}

}  // namespace

Fence::Fence(uint64_t size, uint64_t phase) : whole_{0, size + 3 * guard_span + 2 * leeway} {
  void* held = map_nothing(whole_);
  if (held == MAP_FAILED) throw_errno("cannot hold addresses for a guard");
  whole_.address = reinterpret_cast<uint64_t>(held);
  site_ = {address_in_phase(whole_.address + guard_span + leeway, phase), size};
  gap_ = {site_.address, 0};
}

Fence::~Fence() {
  let_go(whole_.address, gap_.address);
  let_go(gap_.end(), whole_.end());
}

void Fence::open(uint64_t margin) {
  gap_ = {site_.address - margin, site_.size + 2 * margin};
  let_go(gap_.address, gap_.end());
}

bool Fence::close_around(const Block& block) {
  if (block.address < gap_.address || block.end() > gap_.end()) return false;
  if (!hold(gap_.address, block.address)) return false;
  gap_ = {block.address, gap_.end() - block.address};
  if (!hold(block.end(), gap_.end())) return false;
  gap_ = block;
  return true;
}

void Fence::close() {
  if (hold(gap_.address, gap_.end())) gap_.size = 0;
}

}  // namespace pa::gpu
