#include "sweep/triage/shrink.hpp"

#include <algorithm>
#include <functional>

namespace pa::sweep {
namespace {

class Shrinker {
 public:
  Shrinker(Prober& prober, Case failing) : prober_(prober), c_(std::move(failing)) {}

  // What saves the most time in later steps comes first.
  Case run() {
    for (std::optional<Case> before; before != c_;) {
      before = c_;
      if (c_.load.empty()) {  // Files fix their own shapes.
        shrink_replay();
        shrink_batch();
        shrink_heads();
      }
      if (c_.replay.empty() && c_.decode_steps == 0) lower(&Case::n_repeat, 1);
      drop_options();
    }
    return c_;
  }

 private:
  bool attempt(const std::function<void(Case&)>& change) {
    Case candidate = c_;
    change(candidate);
    if (candidate == c_ || !prober_.still_fails(candidate)) return false;
    c_ = std::move(candidate);
    return true;
  }

  /// Small values are cheap, so it climbs from `least` until the fault shows, then bisects.
  void lower(int64_t now, int64_t least, const std::function<void(Case&, int64_t)>& set) {
    int64_t passes = least - 1;
    const auto narrow = [&](int64_t value) {
      if (attempt([&](Case& c) { set(c, value); })) {
        now = value;
      } else {
        passes = value;
      }
    };
    for (int64_t value = least; value < now; value = value < 8 ? value + 1 : value * 2) {
      narrow(value);
    }
    while (now - passes > 1) {
      const int64_t middle = passes + (now - passes) / 2;
      narrow(middle);
    }
  }

  void lower(int64_t Case::* member, int64_t least) {
    lower(c_.*member, least, [&](Case& c, int64_t value) { c.*member = value; });
  }

  /// Takes out halves, then quarters, and so on down to single items, leaving `least` or more.
  template <class Item>
  void thin(std::vector<Item> Workload::* list, size_t least) {
    for (size_t chunk = std::max<size_t>((c_.*list).size() / 2, 1); chunk > 0; chunk /= 2) {
      for (size_t at = 0; at + chunk <= (c_.*list).size() && (c_.*list).size() >= least + chunk;) {
        const auto erase = [&](Case& c) {
          (c.*list).erase((c.*list).begin() + at, (c.*list).begin() + at + chunk);
        };
        if (!attempt(erase)) at += chunk;
      }
    }
  }

  static void set_shape(Case& c, Shape shape) {
    c.bs = shape.bs;
    c.ctx = shape.ctx;
    c.qlen = shape.qlen;
  }

  void shrink_replay() {
    thin(&Case::replay, 1);
    if (c_.replay.size() != 1) return;
    attempt([](Case& c) {
      set_shape(c, std::exchange(c.replay, {})[0]);
      c.n_repeat = 1;
    });
  }

  void shrink_batch() {
    if (!c_.replay.empty()) return;
    lower(&Case::decode_steps, 0);
    thin(&Case::seq_lens, 1);
    if (c_.seq_lens.size() == 1) {
      attempt([](Case& c) {
        const SeqLen only = std::exchange(c.seq_lens, {})[0];
        set_shape(c, {1, only.kv, only.q});
      });
    }
    for (size_t i = 0; i < c_.seq_lens.size(); ++i) {
      lower(c_.seq_lens[i].kv, std::max<int64_t>(c_.seq_lens[i].q, 1),
            [&](Case& c, int64_t value) { c.seq_lens[i].kv = value; });
      lower(c_.seq_lens[i].q, 1, [&](Case& c, int64_t value) { c.seq_lens[i].q = value; });
    }
    if (!c_.seq_lens.empty()) return;
    lower(&Case::bs, 1);
    // A fault in the tail of the last page comes back at every multiple of the page size.
    attempt([](Case& c) { c.ctx = c.ctx > c.block_size ? (c.ctx - 1) % c.block_size + 1 : c.ctx; });
    lower(&Case::ctx, std::max<int64_t>(c_.qlen, 1));
    lower(&Case::qlen, 1);
  }

  void shrink_heads() {
    lower(c_.num_kv_heads, 1, [](Case& c, int64_t value) {
      c.num_q_heads = c.gqa() * value;
      c.num_kv_heads = value;
    });
  }

  void drop_options() {
    for (const Field* option : options_in(c_)) {
      attempt([&](Case& c) { option->reset(c); });
    }
    thin(&Case::poison, 1);
  }

  Prober& prober_;
  Case c_;
};

}  // namespace

Case shrink(Prober& prober, Case failing) { return Shrinker(prober, std::move(failing)).run(); }

std::vector<const Field*> options_in(const Case& c) {
  std::vector<const Field*> options;
  for (const Field& each : fields()) {
    const bool is_set_by_files = !c.load.empty() && each.group != "Attention";
    if (each.has(trait::droppable) && !each.is_default(c) && !is_set_by_files)
      options.push_back(&each);
  }
  return options;
}

}  // namespace pa::sweep
