#include "sim/core/global_view.hpp"

namespace pa::sim {
namespace {

/// A workgroup that stores without end must not use up the host's memory.
constexpr size_t most_kept_stores = 1 << 18;

}  // namespace

void GlobalView::will_read(const Region& region, Hull bytes) {
  const size_t index = memory_.index_of(region);
  if (stored_[index].meets(bytes)) catch_up();
  read_[index].add(bytes);
}

void GlobalView::store(const Store& store) {
  if (stores_.size() == most_kept_stores) catch_up();
  if (!runs_ahead_) return ledger_.apply(workgroup_, store);
  stored_[memory_.index_of(*store.region)].add(store.hull());
  stores_.push_back(store);
}

void GlobalView::catch_up() {
  if (runs_ahead_ && !(await_turn_() && take_turn())) throw StaleWork{};
}

bool GlobalView::take_turn() {
  if (!runs_ahead_) return true;
  for (size_t i = 0; i < read_.size(); ++i) {
    if (read_[i].meets(ledger_.written()[i])) return false;
  }
  for (const Store& store : stores_) ledger_.apply(workgroup_, store);
  stores_.clear();
  runs_ahead_ = false;
  return true;
}

}  // namespace pa::sim
