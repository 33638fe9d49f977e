// Every store of a dispatch to global memory goes through here, one workgroup after another. The
// ledger keeps what each workgroup left in each byte, and so sees two leave different values in
// one.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/core/launch.hpp"

namespace pa::sim {

/// What one lane stores in one region.
struct Store {
  const Region* region;
  u64 address;
  std::array<std::byte, 16> bytes;
  u32 pc;
  u8 size;
  u8 wave;
  /// Its workgroup has synchronised with others, so it may know what it replaces.
  bool is_ordered;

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

  /// Once the dispatch is over: the race at the lowest address, if there is one. With an `outcome`
  /// above 0, it also puts back what that rival left, as Options::race_outcome says.
  std::optional<StoreRace> settle(int outcome);

 private:
  /// Memory is accounted for in lines of this many bytes, with one bit for each.
  static constexpr u64 line_size = 64;

  /// What one workgroup did to a line.
  struct Claim {
    u64 workgroup = 0;
    u64 bytes = 0;    ///< Those that it wrote,
    u64 ordered = 0;  ///< and those that it wrote after it had synchronised.
    u32 pc = 0;       ///< Of its last store over another's,
    u8 wave = 0;      ///< as is this.
  };

  struct ClosedClaim : Claim {
    std::array<std::byte, line_size> values{};
  };

  struct Line {
    Claim open;  ///< That of the last workgroup to write here.
    std::vector<ClosedClaim> closed;
    u64 closed_bytes = 0;
  };

  Line& line_at(u64 start);
  void claim(u64 workgroup, const Store& store, Hull part);
  void close(u64 start, Line& line) const;
  std::byte& memory_at(u64 address) const;
  /// The bytes of `claim` that hold something else now.
  u64 lost_bytes(u64 start, const ClosedClaim& claim) const;
  StoreRace race_with(u64 start, const Line& line, const ClosedClaim& rival) const;

  const Launch& launch_;
  std::vector<Hull> written_;
  std::unordered_map<u64, Line> lines_;  ///< By their first address.
  u64 last_start_ = UINT64_MAX;
  Line* last_line_ = nullptr;
};

}  // namespace pa::sim
