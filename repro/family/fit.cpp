// A description's requirements are expressions of any form, so they are not solved but tried. The
// search starts from a small, ordinary case. Each refusal names what it turns on, and only those
// fields are varied next, one more at each step, so the first case that passes has the fewest
// changes. A preference that does not hold is followed up in the same way, but refuses nothing.
#include "repro/family/fit.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "repro/attention/tensor_table.hpp"
#include "repro/case/fields.hpp"
#include "repro/case/refusal.hpp"
#include "repro/family/scope.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr size_t most_attempts = 5000;

/// A field that the search may set.
struct Knob {
  const char* field;
  const char* names;        ///< Those in expressions whose values it changes.
  const char* values;       ///< In order of preference.
  bool is_feature = false;  ///< It keeps its default unless a refusal names it.
};

// The values of num-q-heads are for each KV head. A ctx with a + is that many tokens beyond one
// page, which is enough to leave a kernel's first tile and to end inside a page.
constexpr auto knobs = std::to_array<Knob>({
    {"mla", "mla", "no yes"},
    {"kv-dtype", "kv_dtype kv_scale", "fp8 bf16 fp16 fp32 int8 fp8_e4m3 fp8_e4m3fnuz fp8_e5m2"},
    {"dtype", "dtype", "bf16 fp16 fp32 fp8"},
    {"qlen", "qlen min_qlen total_q", "3 2 1 4 5 6 7 8"},
    {"num-kv-heads", "num_kv_heads num_q_heads gqa", "1 2 4 8"},
    {"num-q-heads", "num_q_heads gqa", "8 16 4 2 1 3 5 6 7 10 12 32 64 128"},
    {"head-size", "head_size", "128 64 256 32 96 80 192 512 16"},
    {"v-head-size", "v_head_size", "0 128"},
    {"block-size", "block_size table_width", "16 32 64 128 256 512 1024 8 1"},
    {"ctx", "ctx min_ctx table_width",
     "+300 256 64 16 1024 4096 2048 8192 16384 32768 65536 131072"},
    {"bs", "bs total_q", "2 1 4 8"},
    {"kv-splits", "kv_splits", "1 2 4"},
    {"num-blocks", "num_blocks", "64 8192"},
    {"lse", "lse", "no yes"},
    {"cp-ranks", "cp_ranks", "1 2"},
    // Some builds take no case without these.
    {"window", "window", "0 64", true},
    {"soft-cap", "soft_cap", "0 30", true},
    {"alibi", "alibi", "no yes", true},
    {"sinks", "sinks", "no yes", true},
    {"kv-scale", "kv_scale", "auto tensor token page", true},
});

/// By knob, a value in place of its first.
using Changes = std::map<const Knob*, std::string>;

/// A tensor's size or stride, such as "K.stride0", may follow from any of them.
bool moves(const Knob& knob, const std::vector<std::string>& names) {
  const auto own = split(knob.names, " ");
  return std::ranges::any_of(names, [&](const std::string& name) {
    const bool is_of_tensor = name.find('.') != std::string::npos;
    return (is_of_tensor && !knob.is_feature) || std::ranges::count(own, name) > 0;
  });
}

class FitSearch {
 public:
  FitSearch(const Case& asked, Resolver& resolver) : asked_(asked), resolver_(resolver) {}

  Case run() {
    for (size_t attempts = 0; attempts < most_attempts && !waiting_.empty(); ++attempts) {
      attempt(waiting_.front());
      waiting_.pop_front();
      if (accepted_ && accepted_->faults == 0) break;
    }
    if (accepted_) return accepted_->c;
    if (refused_) return refused_->c;
    throw UsageError("--fit: {}", contradiction_);
  }

 private:
  struct TriedCase {
    Case c;
    size_t faults = 0;  ///< Unmet preferences; or, if it was refused, how vague the reason is.
  };

  static void keep_better(std::optional<TriedCase>& kept, TriedCase other) {
    if (!kept || other.faults < kept->faults) kept = std::move(other);
  }

  bool is_open(const Knob& knob) const {
    const Field& own = field(knob.field);
    if (knob.is_feature) return !own.is_given(asked_);
    return own.is_left_to_fit(asked_) && !own.is_replaced(asked_);
  }

  /// Throws UsageError when the values contradict each other.
  Case case_with(const Changes& changes) const {
    Case c = asked_;
    for (const Knob& knob : knobs) {
      if (!is_open(knob) || (knob.is_feature && !changes.contains(&knob))) continue;
      std::string value =
          changes.contains(&knob) ? changes.at(&knob) : split(knob.values, " ").front();
      const Field& own = field(knob.field);
      if (c.mla && own.has_mla_default() && !changes.contains(&knob)) continue;
      // Pages of one token need a larger pool, or most tokens of a sequence would have a twin.
      if (own.name == "num-blocks" && c.block_size == 1 && !changes.contains(&knob)) continue;
      if (own.name == "num-q-heads") value = std::to_string(parse_integer(value) * c.num_kv_heads);
      if (value.starts_with('+'))
        value = std::to_string(std::max(c.block_size, c.qlen) + parse_integer(value));
      own.set(c, value);
    }
    c.fit = false;
    validate(c);
    return c;
  }

  void attempt(const Changes& changes) {
    Case c;
    try {
      c = case_with(changes);
    } catch (const UsageError& error) {
      if (contradiction_.empty()) contradiction_ = error.what();
      // The values of one step can clash with what was given, and those of the next mend that.
      if (!accepted_ && !refused_)
        vary(changes, {"qlen", "ctx", "bs", "gqa", "head_size", "block_size", "cp_ranks"}, {});
      return;
    }
    std::optional<Problem> problem;
    try {
      problem = resolver_.resolve_all(c);
    } catch (const Refusal& refusal) {
      keep_better(refused_, {c, refusal.names.empty() ? vagueness_of_dead_end(changes)
                                                      : vagueness_of(refusal)});
      vary(changes, refusal.names, with_kv_heads(refusal, c));
      if (blames_given(refusal)) vary(changes, refusal.earlier_names, {});
    } catch (const Error&) {
      keep_better(refused_, {c, vagueness_of_dead_end(changes)});
    }
    if (problem) follow_preferences(c, changes, *problem);
  }

  /// A count of query heads also hints at one of KV heads.
  static std::vector<int64_t> with_kv_heads(const Refusal& refusal, const Case& c) {
    std::vector<int64_t> numbers = refusal.numbers;
    if (refusal.earlier_names.empty() || refusal.names != std::vector<std::string>{"num_q_heads"})
      return numbers;
    for (const int64_t heads : refusal.numbers) numbers.push_back(heads / c.gqa());
    return numbers;
  }

  bool blames_given(const Refusal& refusal) const {
    return std::ranges::any_of(
        knobs, [&](const Knob& knob) { return moves(knob, refusal.names) && !is_open(knob); });
  }

  /// The refusal to show turns on a value that was given, and on few that were not. Failing that,
  /// it is the one that came furthest: by launches, and then in narrowing the binary's instances.
  size_t vagueness_of(const Refusal& refusal) const {
    const size_t open = std::ranges::count_if(
        knobs, [&](const Knob& knob) { return moves(knob, refusal.names) && is_open(knob); });
    if (blames_given(refusal) || open == 0) return open;
    constexpr size_t most_names = 1000;
    const size_t progress = refusal.earlier_launches * most_names + refusal.earlier_names.size();
    return SIZE_MAX / 2 - progress * knobs.size() + open;
  }

  /// No other value is known to help. Running it will say why, which is worth the most, unless a
  /// feature that nobody asked for may be the reason.
  static size_t vagueness_of_dead_end(const Changes& changes) {
    const auto is_feature = [](const auto& change) { return change.first->is_feature; };
    return std::ranges::any_of(changes, is_feature) ? SIZE_MAX : 0;
  }

  void follow_preferences(const Case& c, const Changes& changes, const Problem& problem) {
    const Kernel& kernel = resolver_.first_kernel(c);
    const Batch batch = problem.batch(0);
    const TensorSpecs tensors = tensor_specs(problem, batch);
    const Scope scope = scope_of(problem, batch, tensors, kernel, resolver_.chip());
    size_t unmet = 0;
    for (const Requirement& rule : kernel.supports().preferences) {
      if (rule.is_met(scope)) continue;
      const Expression wish(rule.that, rule.origin);
      ++unmet;
      vary(changes, kernel.description().names_behind(wish), wish.numbers());
    }
    keep_better(accepted_, {c, unmet});
  }

  void vary(const Changes& changes, const std::vector<std::string>& names,
            const std::vector<int64_t>& numbers) {
    for (const Knob& knob : knobs) {
      if (!is_open(knob) || changes.contains(&knob) || !moves(knob, names)) continue;
      auto values = split(knob.values, " ");
      if (!field(knob.field).has_mla_default()) values.erase(values.begin());
      if (field(knob.field).kind() == Field::Kind::integer) {
        for (const int64_t number : numbers) {
          if (number > 0 && number < INT32_MAX)
            values.insert(values.end(), {std::to_string(number), std::to_string(number + 1)});
        }
      }
      for (const std::string& value : values) {
        Changes next = changes;
        next[&knob] = value;
        if (seen_.insert(next).second) waiting_.push_back(std::move(next));
      }
    }
  }

  const Case& asked_;
  Resolver& resolver_;
  std::deque<Changes> waiting_{Changes()};
  std::set<Changes> seen_;
  std::optional<TriedCase> accepted_;
  std::optional<TriedCase> refused_;
  std::string contradiction_;
};

}  // namespace

Case fit_case(const Case& asked, Resolver& resolver) { return FitSearch(asked, resolver).run(); }

}  // namespace pa
