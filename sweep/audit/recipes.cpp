// A recipe is a function that asks for some cases, whether or not the kernel takes them. Each
// goes through CaseSpace::admit(), which puts the user's pins in place and refuses what the
// description rules out, and a case that an earlier recipe made is dropped. Lengths are reckoned
// from the kernel's own tile and page. A recipe that only sets flags is a row of `variations`.
//
// The order matters: faults are followed up in the order of the cases, so the plainest come first.
#include "sweep/audit/recipes.hpp"

#include <algorithm>
#include <set>

#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "support/text.hpp"
#include "sweep/audit/boundaries.hpp"
#include "sweep/audit/template_instances.hpp"

namespace pa::sweep::audit {
namespace {

/// Up to here, kernels have code of their own for each query length.
constexpr int64_t longest_short_query = 4;
constexpr int64_t longest_context = 1 << 16;
constexpr int64_t large_batch = 320;  // More than a GPU has compute units.
constexpr int most_launch_changes = 2;

/// Flags that are tried on a few sequences. A kernel gets those that it takes.
struct Variation {
  enum class At { longest_qlen, both_ends, each_qlen };

  const char* name;
  const char* flags;  ///< With `|` between the values of the last, each for a case of its own.
  At at = At::longest_qlen;
};

using enum Variation::At;

// clang-format off
constexpr auto variations = std::to_array<Variation>({
    {"inputs",          "inputs=uniform|normal"},
    {"page sizes",      "block-size=1|7|32|256"},
    {"head sizes",      "head-size=32|64|80|256"},
    {"head sizes",      "v-head-size=64"},
    {"MLA",             "mla=yes num-blocks=8192"},
    {"a softmax scale", "softmax-scale=0.135"},
    {"log-sum-exp",     "lse=yes kv-splits=1|2", both_ends},
    {"ranks",           "cp-ranks=3 cp-rank=0|1|2", both_ends},
    {"masks",           "causal=yes|no"},
    {"masks",           "non-causal-seqs=1"},
    {"windows",         "window=1|33", both_ends},
    {"windows",         "causal=no window=33"},
    // A token that is masked before the cap keeps a weight of exp(-cap), which only a low cap shows.
    {"soft cap",        "soft-cap=50|5"},
    {"soft cap",        "window=33 soft-cap=5"},
    {"ALiBi",           "alibi=yes"},
    {"sinks",           "sinks=yes"},
    {"table padding",   "table-pad=-1", both_ends},
    {"poison",          "poison=k-tail|page0", both_ends},
    {"poison",          "kv-splits=2 poison=page0"},
    {"poison",          "poison=v-tail|scale-tail", each_qlen},
    {"poison",          "poison=unused-pages|garbage"},
    {"spare entries",   "spare-seqs=3"},
    {"a 4 GiB line",    "straddle=yes num-blocks=8192", both_ends},
});
// clang-format on

class CaseMaker {
 public:
  explicit CaseMaker(const CaseSpace& space) : space_(space) {
    for (const int64_t qlen : space.qlens()) {
      if (qlen <= longest_short_query || short_qlens_.empty()) short_qlens_.push_back(qlen);
    }
    ends_ = {short_qlens_.front(), short_qlens_.back()};
  }

  std::vector<NamedCase> cases;

  void add_opening() {
    for (const int64_t qlen : short_qlens_) {
      if (!add("one sequence", single(qlen, few(qlen).ctx)))
        add("one sequence", space_.example(qlen));
    }
  }

  void add_several_tiles() {
    for (const int64_t qlen : short_qlens_) add("several tiles", several_tiles(qlen));
  }

  void add_rest() {
    add_last_page();
    add_lengths();
    add_single_sequences();
    add_ragged_queries();
    add_mixed_batches();
    add_heads();
    add_strided_cache();
    add_types();
    add_splits();
    add_long_contexts();
    add_long_query();
    add_large_batch();
    add_empty_sequences();
    for (const Variation& each : variations) add_variation(each);
    add_poisoned_tails();
    add_registers();
    add_page_boundaries();
    add_other_instances();
  }

 private:
  bool add(const std::string& name, const Case& wanted) {
    const std::optional<Case> c = space_.admit(wanted);
    if (c && seen_.insert(case_command(*c)).second) cases.push_back({name, *c});
    return c.has_value();
  }

  /// In one call where the kernel and the pins allow, else in as many as it takes.
  void add_each_sequence(const std::string& name, const Case& wanted) {
    const Batch all = batch_of(wanted);
    const std::optional<Case> whole = space_.admit(wanted);
    const size_t step = whole ? batch_of(*whole).size() : 1;
    for (size_t i = 0; i < all.size(); i += step) {
      const Batch some(all.begin() + i, all.begin() + std::min(i + step, all.size()));
      add(name, with_batch(wanted, some));
    }
  }

  Case single(int64_t qlen, int64_t ctx) const { return space_.plain({{qlen, ctx}}); }
  Case ragged(int64_t qlen, const std::vector<int64_t>& lengths) const {
    return space_.plain(batch_of_lengths(qlen, lengths));
  }
  Case several_tiles(int64_t qlen) const { return single(qlen, 3 * steps(qlen).tile + qlen + 69); }
  Case few(int64_t qlen) const { return ragged(qlen, few_lengths(steps(qlen))); }
  Steps steps(int64_t qlen) const { return steps_of(space_, space_.example(qlen)); }
  bool is_simulated() const {
    return space_.pins().device.kind.value_or(DeviceKind::sim) == DeviceKind::sim;
  }

  static Case with_heads(Case c, int64_t kv_heads, int64_t gqa) {
    c.num_kv_heads = kv_heads;
    c.num_q_heads = kv_heads * gqa;
    return c;
  }

  /// It comes early, since other cases draw that page by chance.
  void add_last_page() {
    Case c = single(short_qlens_.front(), few(short_qlens_.front()).ctx);
    c.num_blocks = 1;
    add("the pool's last page", c);
  }

  void add_lengths() {
    for (const int64_t qlen : space_.qlens()) {
      const bool is_short = qlen <= short_qlens_.back();
      add_each_sequence("lengths",
                        is_short ? ragged(qlen, boundary_lengths(steps(qlen))) : few(qlen));
    }
  }

  /// Only the first and the last sequence of a batch lie against a guard, and only the longest
  /// fills its row of the block table.
  void add_single_sequences() {
    for (const int64_t qlen : short_qlens_) {
      const Steps own = steps(qlen);
      const int64_t whole_pages = round_up(std::max(2 * own.tile, qlen), own.page);
      add("guards", single(qlen, whole_pages));
      if (qlen == short_qlens_.front()) add("guards", single(qlen, whole_pages + own.page));
      Case watched = several_tiles(qlen);
      if (is_simulated()) {
        watched.sim_checks.assign(sim::all_checks.begin(), sim::all_checks.end());
      } else {
        watched.same_inputs = true;
        watched.n_repeat = 8;
      }
      if (!add("races", with_heads(watched, 2, watched.gqa()))) add("races", watched);
    }
    if (is_simulated()) return;  // There a tensor is guarded on both sides at once.
    for (const int64_t qlen : short_qlens_) {
      Case c = few(qlen);
      c.placement = Placement::guard_start;
      add_each_sequence("guards", c);
    }
  }

  void add_ragged_queries() {
    const int64_t longest = short_qlens_.back();
    Batch batch;
    for (int64_t qlen = std::min(longest, longest_short_query); qlen >= 1; --qlen)
      batch.push_back({batch.empty() ? longest : qlen, 100 * qlen + longest});
    add("ragged queries", space_.plain(batch));
    std::ranges::reverse(batch);
    add("ragged queries", space_.plain(batch));
  }

  /// For a kernel that leaves some sequences to another.
  void add_mixed_batches() {
    if (!space_.kernel().description().computes) return;
    const SeqLen own{short_qlens_.front(), 300};
    add("a mixed batch", space_.plain({own, {5, 40}, {own.q, 77}, {37, 290}}));
    add("a mixed batch", space_.plain({{2, 270}, {16, 16}, own}));
  }

  /// With one stride for both, as when K and V are halves of one page, and with one for each.
  void add_strided_cache() {
    const Case dense = few(short_qlens_.back());
    const int64_t scales = dense.block_size * dense.num_kv_heads;
    for (const int64_t v_pages : {2, 3}) {
      Case c = dense;
      c.k_stride = 2 * scales * c.head_size;
      c.v_stride = c.mla ? 0 : v_pages * scales * c.head_size;
      add("a strided cache", c);
      c = dense;
      c.k_scale_stride = 2 * scales;
      c.v_scale_stride = c.mla ? 0 : v_pages * scales;
      add("a strided cache", c);
    }
  }

  void add_heads() {
    for (const int64_t qlen : ends_) {
      Case c = few(qlen);
      const int64_t own = c.gqa();
      c.q_stride = (c.num_q_heads + 2) * c.head_size;
      add("strided Q", c);
      if (!space_.kernel().limits().are_known) continue;
      add("heads", with_heads(few(qlen), 3, std::max<int64_t>(own - 1, 1)));
      add("heads", with_heads(few(qlen), 1, qlen == *ends_.begin() ? 1 : 5));
      for (const int64_t gqa : {4 * own, 2 * own}) {
        if (add("heads", with_heads(few(qlen), 1, gqa))) break;
      }
      add("heads", with_heads(few(qlen), 1, 3 * own));  // No power of two, which a host may fold.
    }
    const Case c = few(short_qlens_.back());
    add("heads", with_heads(c, 3, c.gqa()));
  }

  void add_types() {
    const Supports& supports = space_.kernel().supports();
    const Case usual = few(short_qlens_.back());
    for (const DType type : *supports.dtypes) {
      Case c = usual;
      c.dtype = type;
      if (usual.kv_dtype == usual.dtype) c.kv_dtype = type;
      add("types and layouts", c);
    }
    const auto add_each = [&](const auto& values, auto Case::* member, auto own) {
      for (const auto value : values) {
        Case c = usual;
        c.*member = value;
        if (value != own) add("types and layouts", c);
      }
    };
    add_each(*supports.kv_dtypes, &Case::kv_dtype,
             usual.kv_dtype == usual.dtype ? DType::automatic : usual.kv_dtype);
    add_each(*supports.kv_layouts, &Case::kv_layout, supports.kv_layouts->front());
    if (supports.kv_scales)
      add_each(*supports.kv_scales, &Case::kv_scale, supports.kv_scales->front());
  }

  void add_splits() {
    for (const int64_t qlen : ends_) {
      Case c = ragged(qlen, split_lengths(steps(qlen)));
      c.kv_splits = 2;
      add_each_sequence("splits", c);
    }
    Case c = few(short_qlens_.back());
    c.kv_splits = 3;
    add("splits", c);
    if (space_.kernel().description().scratch.empty()) return;
    c.poison = {Poison::scratch};
    if (add("dirty scratch", c)) return;
    c.kv_splits = 1;
    add("dirty scratch", c);
  }

  /// Either side of the first lengths at which other launches are made, and one far beyond a tile.
  void add_long_contexts() {
    const int64_t qlen = short_qlens_.back();
    const auto launches_at = [&](int64_t ctx) {
      const std::optional<Case> c = space_.admit(single(qlen, ctx));
      return c ? space_.launches(*c) : "";
    };
    int64_t last = few(qlen).ctx;
    for (int i = 0; i < most_launch_changes; ++i) {
      const std::string known = launches_at(last);
      if (launches_at(longest_context) == known) break;
      for (int64_t step = longest_context; step > 0; step /= 2) {
        if (last + step < longest_context && launches_at(last + step) == known) last += step;
      }
      add("other launches", single(qlen, last));
      ++last;
      add("other launches", single(qlen, last));
    }
    add("a long context", single(qlen, std::max<int64_t>(33 * steps(qlen).tile, 2048) + 77));
  }

  /// Kernels for one head to a KV head take the most query tokens in a tile.
  void add_long_query() {
    const int64_t qlen = space_.qlens().back();
    if (qlen <= longest_short_query || space_.example(qlen).gqa() > 1) return;
    for (const int64_t splits : {1, 3}) {
      Case c = space_.plain({{256, 256}, {300, 300}, {600, 777}, {257, 1000}});
      c.kv_splits = splits;
      add("long queries", c);
    }
  }

  /// Where the grid does not grow with the batch, a workgroup must go from one sequence to the
  /// next.
  void add_large_batch() {
    const int64_t qlen = short_qlens_.back();
    const Case one = space_.example(qlen);
    const int64_t tile = space_.tile(one);
    Batch batch;
    for (int64_t i = 0; i < large_batch; ++i)
      batch.push_back({qlen, qlen + 1 + i % 7 * 9 + (i % 23 == 0 ? tile : 0)});
    const std::optional<Case> many = space_.admit(space_.plain(batch));
    if (many && space_.launches(*many) == space_.launches(one)) add("a large batch", *many);
  }

  void add_empty_sequences() {
    for (const int64_t qlen : ends_) {
      const SeqLen live{qlen, qlen + 39};
      add("empty sequences", space_.plain({{qlen, 0}, live, {qlen, 0}}));
      add("empty sequences", space_.plain({live, {0, 20}, live, {0, 0}}));
    }
    const SeqLen live{short_qlens_.front(), short_qlens_.front() + 39};
    add("empty sequences", space_.plain({live, {0, 20}}));
    Case c = few(short_qlens_.front());
    c.pad_bs = c.bs + 3;
    c.table_pad = -1;
    add("a padded batch", c);
  }

  void add_variation(const Variation& variation) {
    std::set<int64_t> qlens{short_qlens_.back()};
    if (variation.at == both_ends) qlens = ends_;
    if (variation.at == each_qlen) qlens.insert(short_qlens_.begin(), short_qlens_.end());
    const std::string_view flags = variation.flags;
    const size_t last_value = flags.rfind('=') + 1;
    for (const std::string& value : split(flags.substr(last_value), "|")) {
      for (const int64_t qlen : qlens) {
        Case c = few(qlen);
        for (const std::string& flag :
             split(std::string(flags.substr(0, last_value)) + value, " ")) {
          const std::vector<std::string> sides = split(flag, "=");
          field(sides.at(0)).set(c, sides.at(1));
        }
        if (changes_something(c)) add(variation.name, c);
      }
    }
  }

  bool changes_something(const Case& c) const {
    const Supports& supports = space_.kernel().supports();
    if (c.table_pad != 0) return space_.takes("block_table");
    if (c.poisons(Poison::k_tail) || c.poisons(Poison::v_tail) || c.poisons(Poison::garbage))
      return c.block_size > 1;
    if (c.poisons(Poison::scale_tail)) return c.block_size > 1 && is_8_bit(c.kv_dtype);
    const bool is_usual_mask = c.causal == supports.causal->front();
    return !c.causal || c.window > 0 || (c.qlen > 1 && !is_usual_mask);
  }

  /// A kernel that keeps NaN out of its output does so in each copy of its code for the last tile.
  void add_poisoned_tails() {
    const int64_t qlen = short_qlens_.front();
    Case c = ragged(qlen, boundary_lengths(steps(qlen)));
    c.poison = {Poison::k_tail, Poison::v_tail};
    if (is_8_bit(c.kv_dtype)) c.poison.push_back(Poison::scale_tail);
    if (!changes_something(c)) return;
    add_each_sequence("poison", c);
    // Widening an 8-bit NaN may make a number of it.
    Case wide = few(qlen);
    wide.kv_dtype = DType::automatic;
    wide.poison = {Poison::k_tail, Poison::v_tail};
    if (is_8_bit(c.kv_dtype)) add("poison", wide);
  }

  /// Each call starts with other bits, and not all of them show.
  void add_registers() {
    if (!is_simulated()) return;
    for (const int64_t qlen : short_qlens_) {
      Case c = single(qlen, steps(qlen).tile + qlen + 43);
      c.poison = {Poison::registers};
      c.n_repeat = 8;
      add("poison", c);
    }
  }

  void add_page_boundaries() {
    for (const int64_t qlen : short_qlens_) {
      Case c = single(qlen, 2 * steps(qlen).tile + qlen + 100);
      for (const PageBoundary& boundary : page_boundaries(space_, space_.example(qlen))) {
        c.page_ids = {PageIds::Mode::listed, {boundary.id}};
        const bool is_narrow = boundary.bytes == 2 * GiB || boundary.bytes == 4 * GiB;
        if (is_narrow || qlen == short_qlens_.front()) add("page boundaries", c);
        if (boundary.bytes == 4 * GiB && qlen == short_qlens_.front()) {
          Case split = c;  // For a kernel that fails every case with one split.
          split.kv_splits = 2;
          add("page boundaries", split);
        }
      }
    }
    // With pages so large that the id fits 16 bits, a fault of the id cannot hide one of the
    // offset.
    const Case narrow = space_.example(short_qlens_.front());
    const int64_t kv_heads = (int64_t{1} << 16) / space_.page_stride(narrow).second + 1;
    const auto wide =
        space_.admit(with_heads(single(narrow.qlen, narrow.qlen + 15), kv_heads, narrow.gqa()));
    if (!wide || kv_heads == 1) return;
    Case c = *wide;
    c.page_ids = {PageIds::Mode::listed,
                  {ceil_div<int64_t>(4 * GiB, space_.page_stride(c).second)}};
    add("page boundaries", c);
  }

  void add_other_instances() {
    const auto missed = instances_missed_by(space_, cases_of(cases));
    for (const Case& c : cases_for_instances(space_, few(short_qlens_.back()), missed))
      add("other instances", c);
  }

  const CaseSpace& space_;
  std::vector<int64_t> short_qlens_;
  std::set<int64_t> ends_;  ///< The first and the last of those.
  std::set<std::string> seen_;
};

}  // namespace

std::vector<Case> cases_of(const std::vector<NamedCase>& named) {
  std::vector<Case> cases(named.size());
  std::ranges::transform(named, cases.begin(), &NamedCase::c);
  return cases;
}

std::vector<NamedCase> opening_cases(const CaseSpace& space) {
  CaseMaker maker(space);
  maker.add_opening();
  return std::move(maker.cases);
}

std::vector<NamedCase> schedule_cases(const CaseSpace& space) {
  CaseMaker maker(space);
  maker.add_several_tiles();
  if (maker.cases.empty()) maker.add_opening();
  return std::move(maker.cases);
}

std::vector<NamedCase> all_cases(const CaseSpace& space) {
  CaseMaker maker(space);
  maker.add_opening();
  maker.add_rest();
  return std::move(maker.cases);
}

}  // namespace pa::sweep::audit
