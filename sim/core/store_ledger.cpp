#include "sim/core/store_ledger.hpp"

#include <algorithm>
#include <cstring>

namespace pa::sim {

void StoreLedger::apply(u64 workgroup, const Store& store) {
  written_[launch_.memory.index_of(*store.region)].add(store.hull());
  std::byte* place = store.place();
  const auto [begin, end] = store.hull();
  const u64 border = std::min(end, (begin / line_size + 1) * line_size);
  bool races = claim(workgroup, store, {begin, border});
  if (border < end && claim(workgroup, store, {border, end})) races = true;
  // All its bytes are kept, so that undoing it leaves values that some workgroup wrote.
  for (int i = 0; races && i < store.size; ++i) replaced_[place + i] = place[i];
  std::memcpy(place, store.bytes.data(), store.size);
}

void StoreLedger::undo_races() const {
  for (const auto& [place, value] : replaced_) *place = value;
}

StoreLedger::Line& StoreLedger::line_at(u64 address, u64 workgroup) {
  if (address / line_size != last_number_) {
    last_number_ = address / line_size;
    last_line_ = &lines_[last_number_];
  }
  Line& line = *last_line_;
  if (line.last.workgroup == workgroup) return line;
  if (line.last.bytes != 0) line.earlier.push_back(line.last);
  line.claimed_earlier |= line.last.bytes;
  line.last = {workgroup, 0};
  return line;
}

bool StoreLedger::claim(u64 workgroup, const Store& store, Hull part) {
  Line& line = line_at(part.begin, workgroup);
  const u64 bytes = ((u64{1} << (part.end - part.begin)) - 1) << part.begin % line_size;
  const u64 contested = bytes & line.claimed_earlier & ~line.last.bytes;
  line.last.bytes |= bytes;
  if (contested == 0 || store.is_ordered) return false;
  for (u64 address = part.begin; address < part.end; ++address) {
    const u64 i = address - store.address;
    if (!bit(contested, address % line_size) || store.place()[i] == store.bytes[i]) continue;
    if (!first_race_) note_race(store, address, line);
    return true;
  }
  return false;
}

void StoreLedger::note_race(const Store& store, u64 address, const Line& line) {
  const auto rival =
      std::find_if(line.earlier.rbegin(), line.earlier.rend(),
                   [&](const Claim& each) { return bit(each.bytes, address % line_size); });
  first_race_ = {.address = address,
                 .earlier_workgroup = coordinates(rival->workgroup, launch_.grid),
                 .pc = store.pc,
                 .instruction = name_of(*launch_.code.instruction_at(store.pc)),
                 .workgroup = coordinates(line.last.workgroup, launch_.grid),
                 .wave = store.wave,
                 .lane = store.lane};
}

}  // namespace pa::sim
