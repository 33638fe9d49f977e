// One workgroup's dealings with global memory, such that the dispatch ends as if its workgroups had
// run one after another.
//
// A workgroup whose turn has not come runs ahead: it keeps its stores to itself, and notes where it
// reads. When its turn comes, its stores go to the ledger, unless an earlier workgroup has written
// where it read. Then its work is stale, and it runs again.
#pragma once

#include <functional>
#include <vector>

#include "sim/core/store_ledger.hpp"

namespace pa::sim {

/// Thrown to end a workgroup that ran ahead in vain.
struct StaleWork {};

class GlobalView {
 public:
  /// `await_turn` returns when every earlier workgroup is over, with false if one has stopped.
  GlobalView(const Memory& memory, StoreLedger& ledger, u64 workgroup,
             std::function<bool()> await_turn)
      : memory_(memory),
        ledger_(ledger),
        workgroup_(workgroup),
        await_turn_(std::move(await_turn)),
        read_(memory.size()),
        stored_(memory.size()) {}

  u64 workgroup() const { return workgroup_; }
  bool runs_ahead() const { return runs_ahead_; }

  /// Comes before a load. May throw StaleWork, as the next two may.
  void will_read(const Region& region, Hull bytes);

  void store(const Store& store);

  /// Waits for the workgroup's turn. From then on, it acts on memory directly.
  void catch_up();

  /// The same once its turn has come. False, with nothing stored, when its work is stale.
  bool take_turn();

  /// It has used an atomic or a coherent load, with which it can know that others are done.
  void synchronise() { is_synchronised_ = true; }
  bool is_synchronised() const { return is_synchronised_; }

 private:
  const Memory& memory_;
  StoreLedger& ledger_;
  u64 workgroup_;
  std::function<bool()> await_turn_;
  bool runs_ahead_ = true;
  bool is_synchronised_ = false;
  std::vector<Hull> read_;    ///< By Memory::index_of(),
  std::vector<Hull> stored_;  ///< as is this.
  std::vector<Store> stores_;
};

}  // namespace pa::sim
