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
  /// Memory is accounted for in lines of this many bytes, with one bit for each.
  static constexpr u64 line_size = 64;

  struct Claim {
    u64 workgroup;
    u64 bytes;  ///< Those that it wrote.
  };

  struct Line {
    Claim last{};
    std::vector<Claim> earlier;
    u64 claimed_earlier = 0;  ///< By any of those.
  };

  /// With `workgroup` as the last to claim it.
  Line& line_at(u64 address, u64 workgroup);
  /// Claims the bytes of the store that lie in `part`, within one line. True if it races for some.
  bool claim(u64 workgroup, const Store& store, Hull part);
  void note_race(const Store& store, u64 address, const Line& line);

  const Launch& launch_;
  std::vector<Hull> written_;
  std::unordered_map<u64, Line> lines_;
  u64 last_number_ = UINT64_MAX;
  Line* last_line_ = nullptr;
  std::optional<StoreRace> first_race_;
  std::unordered_map<std::byte*, std::byte> replaced_;
};

}  // namespace pa::sim
