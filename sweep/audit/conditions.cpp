#include "sweep/audit/conditions.hpp"

#include <algorithm>
#include <array>

#include "repro/case/fields.hpp"

namespace pa::sweep::audit {
namespace {

/// A field whose value is beside the point. Any other is a condition as its flag is typed.
struct Wording {
  std::string_view field;
  const char* text;
  Tier tier = Tier::ordinary;
};

constexpr auto wordings = std::to_array<Wording>({
    {"num-kv-heads", "several KV heads"},
    {"num-q-heads", "some GQA ratios"},
    {"q-stride", "a strided Q"},
    {"k-stride", "gaps between the pages of K"},
    {"v-stride", "gaps between the pages of V"},
    {"k-scale-stride", "gaps between the pages of K's scales"},
    {"v-scale-stride", "gaps between the pages of V's scales"},
    {"spare-seqs", "index tensors longer than the batch", Tier::padding},
    {"kv-splits", "split KV"},
    {"cp-ranks", "several ranks"},
    {"cp-rank", "some of the ranks"},
    {"lse", "--lse"},
    {"softmax-scale", "another softmax scale"},
    {"window", "a sliding window"},
    {"soft-cap", "a soft cap"},
    {"table-pad", "-1 in the block table's unused entries", Tier::padding},
    {"pad-bs", "a padded batch", Tier::padding},
    {"page-ids", "", Tier::huge_cache},  // Its range says more.
    {"straddle", "a cache across a 4 GiB address line", Tier::huge_cache},
});

const char* poison_text(Poison poison) {
  switch (poison) {
    case Poison::k_tail:
      return "NaN in K after the last token";
    case Poison::v_tail:
      return "NaN in V after the last token";
    case Poison::scale_tail:
      return "NaN in the scales after the last token";
    case Poison::page0:
      return "NaN in page 0, which no sequence uses";
    case Poison::unused_pages:
      return "NaN in the pages that no sequence uses";
    case Poison::registers:
      return "random bits in the registers at the start";
    case Poison::garbage:
      return "large finite values after the last token";
    case Poison::scratch:
      break;
  }
  return "dirty scratch";
}

Conditions conditions_of_batch(const Batch& batch) {
  const auto any = [&](auto test) { return std::ranges::any_of(batch, test); };
  const bool lacks_query = any([](SeqLen each) { return each.q == 0; });
  const bool lacks_context = any([](SeqLen each) { return each.q > 0 && each.kv == 0; });
  const bool is_ragged = any([&](SeqLen each) { return each.q != batch[0].q; });
  Conditions conditions;
  if (batch.size() > 1)
    conditions.push_back({"batch", is_ragged || lacks_context ? "" : "several sequences"});
  if (is_ragged) conditions.push_back({"ragged", lacks_query ? "" : "query lengths that differ"});
  if (lacks_query)
    conditions.push_back({"no query", "a sequence that has no query tokens", Tier::padding});
  if (lacks_context)
    conditions.push_back({"no context", "a sequence that has no context", Tier::padding});
  return conditions;
}

bool is_size(const Field& field) {
  return field.name == "block-size" || field.name == "head-size" || field.name == "num-q-heads";
}

bool differs(const Field& field, const Case& c, const Case& plain) {
  if (field.name == "num-q-heads") return c.gqa() != plain.gqa();
  const bool is_incidental = field.name == "num-blocks" || field.name == "same-inputs" ||
                             (c.mla != plain.mla && field.is_default(c));
  return field.has(trait::droppable) && !is_incidental && field.get(c) != field.get(plain);
}

}  // namespace

Conditions conditions_of(const CaseSpace& space, const Case& c) {
  const Case plain = space.plain(batch_of(c));
  Conditions conditions = conditions_of_batch(batch_of(c));
  if (!space.can_isolate())
    std::erase_if(conditions, [](const Condition& it) { return it.key == "batch"; });
  if (c.num_blocks == 1 && plain.num_blocks > 1)
    conditions.push_back(
        {.key = "last page", .text = "the pool's last page in use", .comes_by_chance = true});
  if (c.mla != plain.mla) conditions.push_back({"mla", "MLA"});
  for (const Field& each : fields()) {
    if (!differs(each, c, plain)) continue;
    const auto* wording = std::ranges::find(wordings, each.name, &Wording::field);
    if (each.name == "poison") {
      for (const Poison poison : c.poison)
        conditions.push_back({name_of(poison), poison_text(poison), Tier::poison});
    } else if (wording != wordings.end()) {
      conditions.push_back({each.name, wording->text, wording->tier, is_size(each)});
    } else {
      const std::string flag = fmt::format("--{} {}", each.name, each.get(c));
      conditions.push_back({flag, flag, Tier::ordinary, is_size(each)});
    }
  }
  return conditions;
}

bool includes(const Conditions& all, const Conditions& some) {
  return std::ranges::all_of(some, [&](const Condition& wanted) {
    return std::ranges::count(all, wanted.key, &Condition::key) > 0;
  });
}

}  // namespace pa::sweep::audit
