// A model of PyTorch's caching allocator with its default settings, on one stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <vector>

namespace pa {

class TorchAllocator {
 public:
  struct Spot {
    size_t segment;  ///< Segments count from 0, and the model takes their addresses to rise.
    uint64_t offset;
    auto operator<=>(const Spot&) const = default;
  };

  Spot allocate(uint64_t size);
  void free(Spot spot);

  uint64_t segment_size(size_t segment) const { return segments_.at(segment).size; }

 private:
  struct Segment {
    uint64_t size;
    bool is_small;
  };
  struct Piece {
    uint64_t size;
    bool is_free;
  };

  void set_free(Spot spot, uint64_t size);
  uint64_t take_free(Spot spot);

  std::vector<Segment> segments_;
  std::map<Spot, Piece> pieces_;
  /// By pool, then size, then address, so that the first that fits is the best.
  std::set<std::tuple<bool, uint64_t, Spot>> free_;
};

}  // namespace pa
