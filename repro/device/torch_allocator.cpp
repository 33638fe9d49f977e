// The sizes are those of PyTorch's c10/cuda/CUDACachingAllocator.cpp.
#include "repro/device/torch_allocator.hpp"

#include <algorithm>

#include "support/bytes.hpp"

namespace pa {
namespace {

constexpr uint64_t smallest_piece = 512;
constexpr uint64_t largest_small_request = 1 * MiB;

uint64_t segment_size_for(uint64_t size) {
  if (size <= largest_small_request) return 2 * MiB;
  return size < 10 * MiB ? 20 * MiB : round_up(size, 2 * MiB);
}

}  // namespace

TorchAllocator::Spot TorchAllocator::allocate(uint64_t size) {
  size = round_up(std::max<uint64_t>(size, 1), smallest_piece);
  const bool is_small = size <= largest_small_request;
  const auto fit = free_.lower_bound({is_small, size, {0, 0}});
  Spot spot{segments_.size(), 0};
  if (fit != free_.end() && std::get<bool>(*fit) == is_small) {
    spot = std::get<Spot>(*fit);
  } else {
    segments_.push_back({segment_size_for(size), is_small});
    set_free(spot, segments_.back().size);
  }
  const uint64_t rest = take_free(spot) - size;
  const bool splits = is_small ? rest >= smallest_piece : rest > largest_small_request;
  pieces_[spot] = {splits ? size : size + rest, false};
  if (splits) set_free({spot.segment, spot.offset + size}, rest);
  return spot;
}

void TorchAllocator::free(Spot spot) {
  uint64_t size = pieces_.at(spot).size;
  pieces_.erase(spot);
  const auto after = pieces_.find({spot.segment, spot.offset + size});
  if (after != pieces_.end() && after->second.is_free) size += take_free(after->first);
  if (spot.offset > 0) {
    if (const auto before = std::prev(pieces_.lower_bound(spot)); before->second.is_free) {
      spot = before->first;
      size += take_free(spot);
    }
  }
  set_free(spot, size);
}

void TorchAllocator::set_free(Spot spot, uint64_t size) {
  pieces_[spot] = {size, true};
  free_.insert({segments_[spot.segment].is_small, size, spot});
}

uint64_t TorchAllocator::take_free(Spot spot) {
  const uint64_t size = pieces_.at(spot).size;
  free_.erase({segments_[spot.segment].is_small, size, spot});
  pieces_.erase(spot);
  return size;
}

}  // namespace pa
