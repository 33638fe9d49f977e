#include "repro/case/access.hpp"

#include <cctype>

#include "repro/attention/tensor_table.hpp"
#include "support/errors.hpp"
#include "support/sorting.hpp"
#include "support/text.hpp"

namespace pa::access {
namespace {

using Kind = Field::Kind;

bool is_none(std::string_view text) { return parse_list(text).empty(); }

int64_t integer_within(std::string_view text, int64_t least, int64_t most) {
  const int64_t value = parse_integer(text);
  if (value < least || value > most) {
    throw UsageError("{} is outside {} to {}", trim(text), with_commas(least), with_commas(most));
  }
  return value;
}

double non_negative(std::string_view text) {
  const double value = parse_real(text);
  if (value < 0 || value > 1e9) throw UsageError("{} is outside 0 to 1e9", trim(text));
  return value + 0.0;  // Never -0, which would print differently.
}

/// The items, each through `print`, with commas between.
template <class Items, class Print>
std::string joined(const Items& items, Print print) {
  return join(texts_of(items, print), ",");
}

std::string integers(const std::vector<int64_t>& values) {
  return joined(values, [](int64_t value) { return std::to_string(value); });
}

}  // namespace

Field::Access integer(int64_t Case::* member, int64_t least, int64_t most) {
  return {Kind::integer, "N",
          [=](Case& c, std::string_view text) {
            // Where 0 stands for "no window" or "no padding", people write the word.
            const bool off = least == 0 && Case().*member == 0 && lower(trim(text)) == "none";
            c.*member = off ? 0 : integer_within(text, least, most);
          },
          [=](const Case& c) { return std::to_string(c.*member); }};
}

Field::Access real(double Case::* member, const char* value_name) {
  return {
      Kind::real, value_name,
      [=](Case& c, std::string_view text) { c.*member = is_none(text) ? 0 : non_negative(text); },
      [=](const Case& c) { return fmt::format("{}", c.*member); }};
}

Field::Access real(std::optional<double> Case::* member, const char* value_name) {
  return {Kind::real, value_name,
          [=](Case& c, std::string_view text) {
            const bool unset = is_none(text) || lower(trim(text)) == "auto";
            c.*member = unset ? std::nullopt : std::optional(non_negative(text));
          },
          [=](const Case& c) { return c.*member ? fmt::format("{}", *(c.*member)) : ""; }};
}

Field::Access yes_no(bool Case::* member) {
  return {Kind::yes_no,
          "[yes|no]",
          [=](Case& c, std::string_view text) { c.*member = parse_yes_no(text); },
          [=](const Case& c) { return c.*member ? "yes" : "no"; },
          {"yes", "no"}};
}

Field::Access text(std::string Case::* member, const char* value_name, Kind kind) {
  return {kind, value_name, [=](Case& c, std::string_view typed) { c.*member = typed; },
          [=](const Case& c) { return c.*member; }};
}

Field::Access mla() {
  Field::Access access = yes_no(&Case::mla);
  // The sizes that were not given move to their other defaults, so the order of flags is free.
  access.parse = [](Case& c, std::string_view text) {
    const bool mla = parse_yes_no(text);
    for (const Field& each : fields()) {
      if (each.has_mla_default() && !each.is_given(c))
        each.access.parse(c, each.default_value(mla));
    }
    c.mla = mla;
  };
  return access;
}

Field::Access query_type() {
  std::vector<Spelling> floats;
  for (const DType type :
       {DType::bf16, DType::fp16, DType::fp32, DType::fp8, DType::fp8_e4m3, DType::fp8_e4m3fnuz}) {
    floats.push_back(spellings<DType>()[static_cast<size_t>(type)]);
  }
  return {Kind::word, "NAME",
          [=](Case& c, std::string_view text) {
            c.dtype = parse_enum<DType>(floats[parse_choice(text, floats)].name);
          },
          [](const Case& c) { return name_of(c.dtype); }, names_of(floats)};
}

Field::Access seq_lens() {
  return {Kind::list, "Q:KV,...",
          [](Case& c, std::string_view text) { c.seq_lens = parse_seq_lens(text); },
          [](const Case& c) {
            return joined(c.seq_lens, [](SeqLen s) { return fmt::format("{}:{}", s.q, s.kv); });
          }};
}

Field::Access non_causal_seqs() {
  return {Kind::list, "I,...",
          [](Case& c, std::string_view text) {
            c.non_causal_seqs.clear();
            for (const std::string& item : parse_list(text)) {
              c.non_causal_seqs.push_back(integer_within(item, 0, INT32_MAX));
            }
            sort_unique(c.non_causal_seqs);
          },
          [](const Case& c) { return integers(c.non_causal_seqs); }};
}

Field::Access page_ids() {
  return {Kind::list, "NAME|ID,...",
          [](Case& c, std::string_view text) { c.page_ids = parse_page_ids(text); },
          [](const Case& c) {
            return c.page_ids.ids.empty() ? name_of(c.page_ids.mode) : integers(c.page_ids.ids);
          },
          names_of(spellings<PageIds::Mode>())};
}

Field::Access replay() {
  return {Kind::list, "BS:CTX:QLEN,...",
          [](Case& c, std::string_view text) { c.replay = parse_shapes(text); },
          [](const Case& c) {
            return joined(c.replay,
                          [](Shape s) { return fmt::format("{}:{}:{}", s.bs, s.ctx, s.qlen); });
          }};
}

Field::Access arch() {
  return {Kind::word,
          "CHIP",
          [](Case& c, std::string_view text) { c.arch = parse_arch(text); },
          [](const Case& c) { return c.arch; },
          {"gfx942", "gfx950", "sm_90"}};
}

Field::Access device() {
  return {Kind::word, "NAME[:N]",
          [](Case& c, std::string_view text) { c.device = parse_device(trim(text)); },
          [](const Case& c) { return to_text(c.device); },
          names_of(with_auto(spellings<DeviceKind>()))};
}

Field::Access poison() {
  const auto parse = [](Case& c, std::string_view text) {
    c.poison.clear();
    for (const size_t index : parse_subset(text, spellings<Poison>()))
      c.poison.push_back(static_cast<Poison>(index));
    if (lower(trim(text)) == "all")
      std::erase(c.poison, Poison::garbage);  // The other poisons fill the same slots.
  };
  const auto print = [](const Case& c) {
    return c.poison.empty() ? "none" : joined(c.poison, name_of<Poison>);
  };
  return {Kind::list, "NAME,...", parse, print, names_of(spellings<Poison>())};
}

Field::Access sim_checks() {
  std::vector<Spelling> choices;
  choices.reserve(sim::all_checks.size());
  for (const sim::Check* check : sim::all_checks) choices.push_back({check->name});
  const auto parse = [=](Case& c, std::string_view text) {
    c.sim_checks.clear();
    for (const size_t index : parse_subset(text, choices))
      c.sim_checks.push_back(sim::all_checks.at(index));
  };
  const auto print = [](const Case& c) {
    const auto name = [](const sim::Check* check) { return std::string(check->name); };
    return c.sim_checks.empty() ? "none" : joined(c.sim_checks, name);
  };
  return {Kind::list, "NAME,...", parse, print, names_of(choices)};
}

Field::Access guard() {
  // A description may add tensors of its own, so an unknown name is refused only at launch.
  const auto parse = [](Case& c, std::string_view text) {
    c.guard = split(lower(trim(text)) == "all" ? "" : text, ",; []\"'");
    for (std::string& name : c.guard) {
      std::ranges::replace(name, '-', '_');
      for (const std::string& known : tensor_names()) {
        if (lower(known) == lower(name)) name = known;
      }
    }
    sort_unique(c.guard);
  };
  return {Kind::list, "TENSOR,...", parse, [](const Case& c) { return join(c.guard, ","); },
          tensor_names()};
}

Field::Access int64() {
  const auto indices = tensor_names(AttentionTensor::Kind::indices);
  const auto parse = [=](Case& c, std::string_view text) {
    c.int64.clear();
    for (const std::string& item : parse_list(text)) {
      const std::string name = replaced(lower(item), "-", "_");
      if (std::ranges::count(indices, name) == 0) {
        throw UsageError("'{}' is not one of the index tensors, {}{}", item, prose_list(indices),
                         suggestion(name, indices));
      }
      c.int64.push_back(name);
    }
    sort_unique(c.int64);
  };
  return {Kind::list, "TENSOR,...", parse, [](const Case& c) { return join(c.int64, ","); },
          indices};
}

Field::Access constants() {
  const auto parse = [](Case& c, std::string_view text) {
    c.constants.clear();
    if (lower(trim(text)) == "none") return;
    for (const std::string& item : split(text, ",;")) {
      const auto sides = split(item, "=");
      if (sides.size() != 2) throw UsageError("'{}' is not NAME=VALUE", item);
      const bool is_word = std::isalpha(static_cast<unsigned char>(sides[1][0])) != 0;
      const int64_t value = is_word ? int64_t{parse_yes_no(sides[1])} : parse_integer(sides[1]);
      if (!c.constants.emplace(sides[0], value).second)
        throw UsageError("{} is given twice", sides[0]);
    }
  };
  const auto print = [](const Case& c) {
    const auto spell = [](const auto& it) { return fmt::format("{}={}", it.first, it.second); };
    return joined(c.constants, spell);
  };
  return {Kind::list, "NAME=VALUE,...", parse, print};
}

}  // namespace pa::access
