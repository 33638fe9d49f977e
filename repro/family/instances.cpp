// choose() narrows the candidates in steps: by file, by name, by Triton's constants, and by what a
// build assumes of its arguments. A step that leaves none throws a Refusal with the names that it
// turned on and those that the steps before it had settled, which is what `--fit` goes by.
#include "repro/family/instances.hpp"

#include <algorithm>
#include <set>

#include "repro/binary/signature.hpp"
#include "repro/case/refusal.hpp"
#include "support/numbers.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// So that a binary that lacks `decode_h16` does not launch `decode_h160`, and get the blame.
bool has_whole_words(const std::string& name, const std::string& part) {
  const auto joins = [&](size_t at) {
    return at > 0 && at < name.size() && is_word_letter(name[at - 1]) && is_word_letter(name[at]);
  };
  for (size_t at = name.find(part); at != std::string::npos; at = name.find(part, at + 1)) {
    if (!joins(at) && !joins(at + part.size())) return true;
  }
  return false;
}

/// A mangled name marks where each word ends, so any part will do that does not cut a number short.
bool has_mangled_part(const std::string& symbol, const std::string& part, bool ends_in_value) {
  const size_t at = symbol.find(part);
  if (!symbol.starts_with("_Z") || at == std::string::npos) return false;
  return !ends_in_value || !regex_matches("^[0-9][0-9]", symbol.substr(at + part.size() - 1));
}

/// The number that follows `prefix` in `text`.
std::optional<int64_t> number_after(const std::string& text, const std::string& prefix) {
  const size_t at = text.find(prefix);
  if (at == std::string::npos) return std::nullopt;
  const std::string rest = text.substr(at + prefix.size());
  return whole_text_as<int64_t>(rest.substr(0, rest.find_first_not_of("0123456789")));
}

std::string numbers_text(const std::set<int64_t>& numbers) {
  return prose_list(texts_of(numbers, [](int64_t number) { return std::to_string(number); }));
}

/// Nothing when the cache does not record it.
std::optional<int64_t> recorded_value(const Constant& constant, const KernelInfo& kernel) {
  if (!kernel.triton || kernel.triton->source.empty()) return std::nullopt;
  for (const std::string& pattern : constant.patterns) {
    const auto groups = regex_search(pattern, kernel.triton->source);
    if (groups) return groups->at(1).empty() ? 1 : whole_text_as<int64_t>(groups->at(1));
  }
  return constant.otherwise;
}

}  // namespace

Constants recorded_constants(const LaunchDescription& launch, const KernelInfo& kernel) {
  Constants constants;
  for (const Constant& constant : launch.constants) {
    if (const auto value = recorded_value(constant, kernel)) constants[constant.name] = *value;
  }
  return constants;
}

Expansion expand_symbol(const std::string& symbol, const std::string& origin, const Scope& scope) {
  Expansion expansion{{stem_of(symbol)}};
  for (size_t open = symbol.find('{'); open != std::string::npos;
       open = symbol.find('{', open + 1)) {
    const size_t close = symbol.find('}', open);
    if (close == std::string::npos) throw UsageError("{}: the symbol has a {{ with no }}", origin);
    const Expression& part =
        expansion.parts.emplace_back(symbol.substr(open + 1, close - open - 1), origin);
    expansion.prefixes.push_back(expansion.text() + to_text(part.value(scope)) +
                                 stem_of(symbol.substr(close + 1)));
  }
  return expansion;
}

Instances::Instances(const Description& description, const LaunchDescription& launch,
                     std::string symbol, const KernelRefs& candidates, Constants given)
    : description_(description),
      launch_(launch),
      symbol_(std::move(symbol)),
      given_(std::move(given)) {
  for (const KernelRef& each : candidates) candidates_.push_back({each, compact(each.info->name)});
}

KernelRefs Instances::candidates() const { return kernels_of(beside(nullptr)); }

KernelRefs Instances::named(const std::string& name) const {
  return kernels_of(with_name(beside(nullptr), name));
}

KernelRefs Instances::kernels_of(const Choice& choice) {
  KernelRefs kernels(choice.size());
  std::ranges::transform(choice, kernels.begin(), &Candidate::kernel);
  return kernels;
}

std::optional<Instance> Instances::choose(const CallFacts& call, const Binary* neighbour) const {
  const Expansion symbol = expand_symbol(symbol_, launch_.origin, call.scope);
  const Choice eligible = beside(neighbour);
  Choice choice = with_name(eligible, symbol.text());
  if (choice.empty() && symbol.parts.empty()) return std::nullopt;
  if (choice.empty()) refuse_name(eligible, symbol);
  choice = with_constants(on_record(std::move(choice)), call.scope);
  choice = with_arguments(choice, call, symbol);
  const auto is_elsewhere = [&](const Candidate* it) { return it->kernel.binary != neighbour; };
  if (!std::ranges::all_of(choice, is_elsewhere)) std::erase_if(choice, is_elsewhere);

  // Builds whose constants are all on record, and all right, take the same calls. They differ in
  // what they assume, in how they were tuned, or in the version of their source.
  const bool are_alike = choice.front()->kernel.binary->is_triton && given_.empty() &&
                         (description_.is_built_in || !launch_.constants.empty());
  if (!are_alike) return Instance{only_kernel(kernels_of(choice)), constants_of(*choice.front())};
  const Candidate* best = std::ranges::max(
      choice, {}, [](const Candidate* it) { return assumptions_of(*it->kernel.info); });
  return Instance{best->kernel, constants_of(*best), choice.size() > 1};
}

/// Without the builds that `--constants` contradicts. With none given, a build whose constants are
/// unknown must not stand in the way of the others.
Instances::Choice Instances::on_record(Choice choice) const {
  const auto is_in_the_way = [&](const Candidate* each) {
    if (!each->recorded) each->recorded = recorded_constants(launch_, *each->kernel.info);
    if (given_.empty()) return each->recorded->size() < launch_.constants.size();
    return std::ranges::any_of(*each->recorded, [&](const auto& own) {
      return given_.contains(own.first) && given_.at(own.first) != own.second;
    });
  };
  if (std::ranges::count_if(choice, is_in_the_way) < std::ssize(choice)) {
    std::erase_if(choice, is_in_the_way);
  } else if (!given_.empty()) {
    throw ToolError("{} was compiled with other values than --constants gives; see --inspect",
                    choice.front()->kernel.info->name);
  }
  return choice;
}

/// Two libraries may mean different things by one name, so a file that has some of these kernels is
/// not helped out by another.
Instances::Choice Instances::beside(const Binary* neighbour) const {
  Choice all;
  Choice in_its_file;
  for (const Candidate& each : candidates_) {
    all.push_back(&each);
    if (neighbour != nullptr && each.kernel.binary->member == neighbour->member)
      in_its_file.push_back(&each);
  }
  return in_its_file.empty() ? all : in_its_file;
}

Instances::Choice Instances::with_name(const Choice& choice, const std::string& name) const {
  const std::string words = compact(name);
  Choice exact;
  Choice by_words;
  Choice by_part;
  for (const Candidate* each : choice) {
    const std::string& symbol = each->kernel.info->symbol;
    if (symbol == name) exact.push_back(each);
    if (has_whole_words(each->compact_name, words)) by_words.push_back(each);
    if (has_mangled_part(symbol, name, symbol_.ends_with('}'))) by_part.push_back(each);
  }
  if (!exact.empty()) return exact;
  return by_words.empty() ? by_part : by_words;
}

/// The blame goes to the first expression after which no instance is left, so that `--fit` can
/// settle a long list of template arguments one by one.
void Instances::refuse_name(const Choice& choice, const Expansion& symbol) const {
  const auto some_has = [&](const std::string& prefix) {
    return std::ranges::any_of(choice, [&, words = compact(prefix)](const Candidate* each) {
      return each->compact_name.find(words) != std::string::npos ||
             each->kernel.info->symbol.find(prefix) != std::string::npos;
    });
  };
  std::vector<std::string> earlier_names;
  size_t blamed = 0;
  for (; blamed + 1 < symbol.parts.size() && some_has(symbol.prefixes[blamed + 1]); ++blamed)
    std::ranges::copy(description_.names_behind(symbol.parts[blamed]),
                      std::back_inserter(earlier_names));

  const std::string& before = symbol.prefixes[blamed];
  std::set<int64_t> numbers;
  for (const Candidate* each : choice) {
    if (const auto number = number_after(each->compact_name, compact(before)))
      numbers.insert(*number);
    if (const auto number = number_after(each->kernel.info->symbol, before))
      numbers.insert(*number);
  }
  std::string reason =
      (is_narrowed ? "--symbol leaves no kernel " : "the binary has no kernel ") + symbol.text();
  std::vector<std::string> names = description_.names_behind(symbol.parts[blamed]);
  if (!description_.is_built_in) {
    // What `--fit` chooses for a user's description must not change, so it goes on trying them all.
    for (const Expression& part : symbol.parts)
      std::ranges::copy(description_.names_behind(part), std::back_inserter(names));
  } else if (!numbers.empty()) {
    reason +=
        fmt::format("; for {} it has {} there", symbol.parts[blamed].text(), numbers_text(numbers));
  }
  throw Refusal(reason, names, {numbers.begin(), numbers.end()}, earlier_names);
}

Instances::Choice Instances::with_constants(Choice choice, const Scope& scope) const {
  std::vector<std::string> earlier_names;
  for (const Constant& constant : launch_.constants) {
    if (!constant.needed) continue;
    const int64_t needed = constant.needed->integer(scope);
    std::set<int64_t> others;
    const std::string& name = choice.front()->kernel.info->name;
    std::erase_if(choice, [&](const Candidate* each) {
      const int64_t own = constants_of(*each).at(constant.name);
      others.insert(own);
      return own != needed;
    });
    const std::vector<std::string> names = description_.names_behind(*constant.needed);
    if (choice.empty()) {
      throw Refusal(fmt::format("the case needs {} with {} = {}, and it was compiled for {}", name,
                                constant.name, needed, numbers_text(others)),
                    names, {others.begin(), others.end()}, earlier_names);
    }
    earlier_names.insert(earlier_names.end(), names.begin(), names.end());
  }
  return choice;
}

Instances::Choice Instances::with_arguments(const Choice& choice, const CallFacts& call,
                                            const Expansion& symbol) const {
  Choice fitting;
  std::vector<Refusal> misfits;
  for (const Candidate* each : choice) {
    const Constants constants = constants_of(*each);
    const Scope scope = with_constants_in(call.scope, constants);
    std::optional<Refusal> misfit =
        find_misfit(description_, launch_, *each->kernel.info, {call.problem, call.tensors, scope});
    if (misfit) {
      misfits.push_back(std::move(*misfit));
    } else {
      fitting.push_back(each);
    }
  }
  if (!fitting.empty()) return fitting;
  std::vector<Expression> settled = symbol.parts;
  for (const Constant& constant : launch_.constants) {
    if (constant.needed) settled.push_back(*constant.needed);
  }
  for (const Expression& each : settled)
    std::ranges::copy(description_.names_behind(each),
                      std::back_inserter(misfits.front().earlier_names));
  throw Refusal(misfits.front());
}

Constants Instances::constants_of(const Candidate& candidate) const {
  Constants constants = candidate.recorded.value_or(Constants());
  std::vector<std::string> unknown;
  for (const Constant& constant : launch_.constants) {
    if (given_.contains(constant.name)) constants[constant.name] = given_.at(constant.name);
    if (!constants.contains(constant.name)) unknown.push_back(constant.name);
  }
  if (unknown.empty()) return constants;
  throw ToolError("nothing records the {} that {} was compiled with; give --constants {}=N",
                  prose_list(unknown), candidate.kernel.info->name, join(unknown, "=N,"));
}

}  // namespace pa
