#include "sweep/audit/boundaries.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "support/text.hpp"

namespace pa::sweep::audit {
namespace {

/// The rows of a matrix instruction, and so the finest step in which kernels mask a tile.
constexpr int64_t fragment = 16;

// For K alone. Several cells share a GPU, while on the CPU unused pages cost nothing.
constexpr int64_t largest_cache_on_a_gpu = 5 * GiB;
constexpr int64_t largest_cache_on_the_cpu = 128 * GiB;

class Lengths {
 public:
  explicit Lengths(int64_t qlen) : qlen_(std::max<int64_t>(qlen, 1)) {}

  void add(int64_t length) {
    if (length >= qlen_) all_.insert(length);
  }

  void add_around(int64_t boundary) {
    for (const int64_t step : {-1, 0, 1}) add(boundary + step);
  }

  /// Up to where the query no longer lies across the boundary.
  void add_past(int64_t boundary) {
    for (int64_t step = -1; step <= std::min<int64_t>(qlen_, 4); ++step) add(boundary + step);
    add_around(boundary + qlen_);
  }

  std::vector<int64_t> list() const { return {all_.begin(), all_.end()}; }

 private:
  int64_t qlen_;
  std::set<int64_t> all_;
};

}  // namespace

Steps steps_of(const CaseSpace& space, const Case& c) {
  return {space.tile(c), c.block_size, c.largest_shape().qlen};
}

std::vector<int64_t> few_lengths(Steps steps) {
  Lengths lengths(steps.qlen);
  for (const int64_t length : {int64_t{37}, int64_t{48}, steps.tile + 44, 2 * steps.tile,
                               std::max(2 * steps.tile + 149, steps.page + 21)}) {
    lengths.add(length < steps.qlen ? length + steps.qlen : length);
  }
  return lengths.list();
}

std::vector<int64_t> boundary_lengths(Steps steps) {
  const int64_t tile = steps.tile;
  Lengths lengths(steps.qlen);
  for (int64_t at = 0; at < tile; at += std::max(fragment, tile / 16)) lengths.add_around(at);
  // Hand-written loops are unrolled, and each copy has its own code for the last tile.
  for (int64_t start = 0; start < 4 * tile; start += tile) {
    lengths.add_past(start);
    for (const int64_t offset : {fragment, tile / 4, tile / 2, 3 * tile / 4, tile - fragment})
      lengths.add_around(start + offset);
    // A lane masks four tokens in a row, each with its own instruction. These reach the other two,
    // within a page: there the slot after the last token holds a decoy.
    for (int64_t quarter = start; quarter < start + tile; quarter += std::max(fragment, tile / 4)) {
      lengths.add(quarter + tile / 16 + 4);
      lengths.add(quarter + tile / 8 + 10);
    }
  }
  for (const int64_t boundary : {4 * tile, steps.page, 2 * steps.page}) lengths.add_past(boundary);
  for (const int64_t longer : {5 * tile + 120, 6 * tile + 164}) lengths.add(longer + steps.qlen);
  return lengths.list();
}

std::vector<int64_t> split_lengths(Steps steps) {
  Lengths lengths(steps.qlen);
  lengths.add(steps.qlen + 4);
  for (const int64_t step : {steps.page, steps.tile}) {
    lengths.add_past(step);
    lengths.add(2 * step + 1);
    lengths.add(3 * step + 77);
  }
  lengths.add(3005);  // A host may go by the mean length in deciding to split.
  return lengths.list();
}

std::vector<PageBoundary> page_boundaries(const CaseSpace& space, const Case& c) {
  const auto [elements, bytes] = space.page_stride(c);
  std::map<int64_t, PageBoundary> by_id;
  for (const int64_t id : {1 << 16, 1 << 24}) by_id[id] = boundary_of_id(id);
  for (const int64_t count : {int64_t{1} << 31, int64_t{1} << 32}) {
    for (const int64_t offset : {count, count * (bytes / elements)}) {
      const int64_t id = ceil_div(offset, bytes);
      by_id[id] = {
          id, offset,
          fmt::format("from a{} {} GiB offset", offset == 8 * GiB ? "n" : "", offset / GiB)};
    }
  }
  const int64_t room = c.device.is_gpu() ? largest_cache_on_a_gpu : largest_cache_on_the_cpu;
  std::vector<PageBoundary> boundaries;
  for (const auto& [id, boundary] : by_id) {
    if (id <= room / bytes && id < INT32_MAX) boundaries.push_back(boundary);
  }
  return boundaries;
}

PageBoundary boundary_of_id(int64_t id) { return {id, 0, "from page id " + with_commas(id)}; }

}  // namespace pa::sweep::audit
