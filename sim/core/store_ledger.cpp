#include "sim/core/store_ledger.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace pa::sim {

void StoreLedger::apply(u64 workgroup, const Store& store) {
  written_[launch_.memory.index_of(*store.region)].add(store.hull());
  const auto [begin, end] = store.hull();
  const u64 border = std::min(end, (begin / line_size + 1) * line_size);
  claim(workgroup, store, {begin, border});
  if (border < end) claim(workgroup, store, {border, end});
  std::memcpy(store.place(), store.bytes.data(), store.size);
}

std::optional<StoreRace> StoreLedger::settle(int outcome) {
  std::optional<StoreRace> first;
  size_t most_rivals = 0;
  for (auto& [start, line] : lines_) {
    if (line.closed.empty()) continue;
    close(start, line);
    std::vector<const ClosedClaim*> rivals;
    for (const ClosedClaim& each : line.closed) {
      if (lost_bytes(start, each) != 0) rivals.push_back(&each);
    }
    if (rivals.empty()) continue;
    most_rivals = std::max(most_rivals, rivals.size());
    if (!first || start < first->address) first = race_with(start, line, *rivals.front());
    if (outcome == 0) continue;
    // All its bytes go back, so that each element is one that some workgroup wrote.
    const ClosedClaim& winner = *rivals[std::min<size_t>(outcome, rivals.size()) - 1];
    for_lanes_in(winner.bytes,
                 [&, base = start](int i) { memory_at(base + i) = winner.values[i]; });
  }
  if (first) first->rivals = static_cast<int64_t>(most_rivals);
  return first;
}

StoreLedger::Line& StoreLedger::line_at(u64 start) {
  if (start != last_start_) {
    last_start_ = start;
    last_line_ = &lines_[start];
  }
  return *last_line_;
}

/// `part` is that of the store which lies in one line.
void StoreLedger::claim(u64 workgroup, const Store& store, Hull part) {
  const u64 start = part.begin / line_size * line_size;
  Line& line = line_at(start);
  if (line.open.workgroup != workgroup && line.open.bytes != 0) close(start, line);
  const u64 bytes = ((u64{1} << (part.end - part.begin)) - 1) << (part.begin - start);
  Claim& open = line.open;
  open.workgroup = workgroup;
  open.bytes |= bytes;
  if (store.is_ordered) {
    open.ordered |= bytes;
  } else if ((bytes & line.closed_bytes) != 0) {
    open.pc = store.pc;
    open.wave = store.wave;
  }
}

/// Keeps what the open claim left. Where its stores were ordered, no earlier one could have won.
void StoreLedger::close(u64 start, Line& line) const {
  ClosedClaim closed{std::exchange(line.open, {})};
  for_lanes_in(closed.bytes, [&](int i) { closed.values[i] = memory_at(start + i); });
  if (closed.ordered != 0) {
    for (ClosedClaim& each : line.closed) each.bytes &= ~closed.ordered;
    std::erase_if(line.closed, [](const ClosedClaim& each) { return each.bytes == 0; });
  }
  line.closed_bytes |= closed.bytes;
  line.closed.push_back(closed);
}

std::byte& StoreLedger::memory_at(u64 address) const {
  const Region& region = *launch_.memory.find(address);
  return region.bytes[address - region.address];
}

u64 StoreLedger::lost_bytes(u64 start, const ClosedClaim& claim) const {
  u64 lost = 0;
  for_lanes_in(claim.bytes, [&](int i) {
    if (claim.values[i] != memory_at(start + i)) lost |= u64{1} << i;
  });
  return lost;
}

StoreRace StoreLedger::race_with(u64 start, const Line& line, const ClosedClaim& rival) const {
  const int byte = std::countr_zero(lost_bytes(start, rival));
  const Claim& last = *std::find_if(line.closed.rbegin(), line.closed.rend(),
                                    [&](const Claim& each) { return bit(each.bytes, byte); });
  return {.address = start + byte,
          .earlier_workgroup = coordinates(rival.workgroup, launch_.grid),
          .pc = last.pc,
          .instruction = name_of(*launch_.code.instruction_at(last.pc)),
          .workgroup = coordinates(last.workgroup, launch_.grid),
          .wave = last.wave};
}

}  // namespace pa::sim
