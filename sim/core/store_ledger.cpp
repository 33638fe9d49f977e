#include "sim/core/store_ledger.hpp"

#include <cstring>
#include <utility>

namespace pa::sim {

void StoreLedger::apply(u64 workgroup, const Store& store) {
  written_[launch_.memory.index_of(*store.region)].add(store.hull());
  std::byte* place = store.place();
  const auto self = static_cast<u32>(workgroup + 1);
  bool races = false;
  for (int i = 0; i < store.size; ++i) {
    const u32 writer = std::exchange(writer_of(store.address + i), self);
    if (writer == 0 || writer == self || store.is_ordered || place[i] == store.bytes[i]) continue;
    if (!first_race_) note_race(workgroup, store, store.address + i, writer - 1);
    races = true;
  }
  // All its bytes are kept, so that undoing it leaves values that some workgroup wrote.
  for (int i = 0; races && i < store.size; ++i) replaced_[place + i] = place[i];
  std::memcpy(place, store.bytes.data(), store.size);
}

void StoreLedger::undo_races() const {
  for (const auto& [place, value] : replaced_) *place = value;
}

u32& StoreLedger::writer_of(u64 address) {
  if (address / block_size != last_block_) {
    last_block_ = address / block_size;
    last_writers_ = &writers_[last_block_];
  }
  return (*last_writers_)[address % block_size];
}

void StoreLedger::note_race(u64 workgroup, const Store& store, u64 address, u64 rival) {
  first_race_ = {.address = address,
                 .earlier_workgroup = coordinates(rival, launch_.grid),
                 .pc = store.pc,
                 .instruction = name_of(*launch_.code.instruction_at(store.pc)),
                 .workgroup = coordinates(workgroup, launch_.grid),
                 .wave = store.wave,
                 .lane = store.lane};
}

}  // namespace pa::sim
