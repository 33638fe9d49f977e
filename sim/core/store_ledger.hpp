// Every store of a dispatch to global memory goes through here, one workgroup after another. The
// ledger knows who wrote each byte, and so sees two workgroups write different values to one.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/core/launch.hpp"

namespace pa::sim {

/// The addresses from the lowest that was added to the highest.
struct Hull {
  u64 begin = UINT64_MAX;
  u64 end = 0;

  void add(Hull other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  bool meets(Hull other) const { return begin < other.end && other.begin < end; }
};

/// What one lane stores in one region.
struct Store {
  const Region* region;
  u64 address;
  std::array<std::byte, 16> bytes;
  u32 pc;
  u8 size;
  u8 wave;
  u8 lane;
  bool
      is_ordered;  ///< Its workgroup has synchronised with others, so it may know what it replaces.

  Hull hull() const { return {address, address + size}; }
  std::byte* place() const { return &region->bytes[address - region->address]; }
};

class StoreLedger {
 public:
  explicit StoreLedger(const Launch& launch) : launch_(launch), written_(launch.memory.size()) {}

  /// Writes the store's bytes to memory.
  void apply(u64 workgroup, const Store& store);

  /// By Memory::index_of().
  const std::vector<Hull>& written() const { return written_; }

  const std::optional<StoreRace>& first_race() const { return first_race_; }

  /// Puts back the bytes that racing stores replaced.
  void undo_races() const;

 private:
  static constexpr u64 block_size = 1024;
  /// For each byte, one more than the number of the workgroup that wrote it last, or 0.
  using Writers = std::array<u32, block_size>;

  u32& writer_of(u64 address);
  void note_race(u64 workgroup, const Store& store, u64 address, u64 rival);

  const Launch& launch_;
  std::vector<Hull> written_;
  std::unordered_map<u64, Writers> writers_;  ///< By block.
  u64 last_block_ = UINT64_MAX;
  Writers* last_writers_ = nullptr;
  std::optional<StoreRace> first_race_;
  std::unordered_map<std::byte*, std::byte> replaced_;
};

}  // namespace pa::sim
