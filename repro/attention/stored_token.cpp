#include "repro/attention/stored_token.hpp"

#include <array>
#include <cstring>

#include "repro/attention/packed_head.hpp"

namespace pa {
namespace {

using DenseRow = std::array<std::byte, largest_head_size * sizeof(float)>;

/// Copies between a dense row and its place in a layout, in the direction that `move` gives.
template <int64_t Size, class Move>
void walk(const GroupedIndex& dim, int64_t count, Move move) {
  for (int64_t first = 0, at = 0; first < count; first += dim.group, at += dim.group_stride) {
    if (dim.stride == 1 && dim.group * Size == 16) {
      move(first * Size, at * Size, 16);  // A constant size makes this one instruction.
    } else if (dim.stride == 1) {
      move(first * Size, at * Size, dim.group * Size);
    } else {
      for (int64_t i = 0; i < dim.group; ++i)
        move((first + i) * Size, (at + i * dim.stride) * Size, Size);
    }
  }
}

template <class Move>
void walk(Element type, GroupedIndex dim, int64_t count, Move move) {
  if (size_of(type) == 1) return walk<1>(dim, count, move);
  if (size_of(type) == 2) return walk<2>(dim, count, move);
  walk<4>(dim, count, move);
}

PackedHead packed_head(const StoredToken& token) {
  const auto& [store, type, page, head, slot] = token;
  return {store.packing, type, store.values.at(page, head, slot), store.scales.at(page, head, slot),
          store.rope.at(page, head, slot)};
}

}  // namespace

void StoredToken::write(std::span<const float> values, float scale) const {
  if (store.is_packed()) return packed_head(*this).store(values);
  DenseRow row;
  encode(type, values, row.data());
  walk(type, store.dim, std::ssize(values),
       [from = row.data(), to = store.values.at(page, head, slot)](int64_t dense, int64_t placed,
                                                                   int64_t size) {
         std::memcpy(to + placed, from + dense, size);
       });
  if (store.scales.start != nullptr)
    std::memcpy(store.scales.at(page, head, slot), &scale, sizeof scale);
}

void StoredToken::read(std::span<float> values) const {
  if (store.is_packed()) return packed_head(*this).load(values);
  DenseRow row;
  walk(type, store.dim, std::ssize(values),
       [to = row.data(), from = store.values.at(page, head, slot)](int64_t dense, int64_t placed,
                                                                   int64_t size) {
         std::memcpy(to + dense, from + placed, size);
       });
  decode(type, row.data(), values);
  if (store.scales.start != nullptr)
    multiply(values, *reinterpret_cast<const float*>(store.scales.at(page, head, slot)));
}

void round_as_stored(const KvStore& store, Element type, std::span<float> values) {
  DenseRow row;
  if (store.is_packed()) {
    std::byte* scales = &row[store.packing.coded_values];
    const PackedHead head{store.packing, type, row.data(), scales,
                          scales + store.packing.scale_bytes()};
    head.store(values);
    head.load(values);
  } else {
    encode(type, values, row.data());
    decode(type, row.data(), values);
  }
}

}  // namespace pa
