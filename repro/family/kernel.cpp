// A Kernel is made once for a file and a chip, and then serves every call.
//
// Its description is that of `--abi`, or else the one built-in family that recognises the file's
// kernels. Each launch of the description then gets its Instances: the kernels that it may run in
// some case. `--symbol` replaces the first launch's symbol, or narrows those. The variants that
// match the first launch's kernel give the limits. Which instance a call runs is left to
// for_launch(), since a symbol's expressions need the call.
#include "repro/family/kernel.hpp"

#include <algorithm>

#include "repro/binary/signature.hpp"
#include "repro/case/refusal.hpp"
#include "repro/family/families.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

const Description& family_in(const Catalog& catalog, const std::string& typed) {
  KernelRefs candidates = kernels_to_recognise(catalog, typed);
  if (candidates.empty()) candidates = catalog.named(typed);
  if (candidates.empty()) catalog.refuse_missing(typed);
  if (const Description* family = typed.empty() ? nullptr : family_before(candidates, catalog))
    return *family;
  std::map<const Description*, KernelRef> families;
  std::string doubt;
  for (const KernelRef& each : candidates) {
    const Recognition found = recognise(*each.info);
    if (found.family != nullptr) families.emplace(found.family, each);
    if (!found.doubt.empty()) doubt = " (" + found.doubt + ")";
  }
  if (families.size() == 1) return *families.begin()->first;
  if (families.empty()) {
    throw ToolError(
        "{} is of no known family{}; describe it with --abi FILE, which --draft can start",
        some_names(candidates), doubt);
  }
  std::vector<std::string> choices;
  choices.reserve(families.size());
  for (const auto& [family, kernel] : families) choices.push_back(symbol_and_place(kernel));
  throw ToolError("choose a kernel with --symbol: {}", join(choices, ", "));
}

bool have_one_symbol(const KernelRefs& kernels) {
  return std::ranges::all_of(kernels, [&](const KernelRef& each) {
    return each.info->symbol == kernels.front().info->symbol;
  });
}

}  // namespace

Kernel::Kernel(const KernelFile& file, const Chip& chip, const KernelChoice& choice)
    : file_(file),
      arch_(chip.arch),
      catalog_(file.binaries_for(chip)),
      description_(choice.own != nullptr ? *choice.own : family_in(catalog_, choice.symbol)) {
  require_known_constants(choice.constants);
  launches_.push_back(first_launch(choice));
  const KernelRefs first = launches_.front().candidates();
  for (const KernelRef& each : first) first_kernels_.push_back(each.info);
  for (const LaunchDescription& launch : std::span(description_.launches).subspan(1)) {
    if (launch.symbol.empty()) {
      launches_.emplace_back(description_, launch, symbol(), first, choice.constants);
    } else {
      launches_.push_back(instances_of(launch, launch.symbol, choice.constants));
    }
  }
  for (size_t i = 0; i < launches_.size(); ++i) {
    for (const KernelRef& each : launches_[i].candidates())
      table_multiple_ =
          std::max(table_multiple_, table_multiple_of(description_.launches[i], *each.info));
  }
  const std::string member = first.empty() ? "" : first.front().binary->member;
  const std::string file_name =
      member.empty() ? file.identity.name : member.substr(member.rfind('/') + 1);
  const std::string& label =
      !first.empty() && have_one_symbol(first) ? first.front().info->symbol : symbol();
  limits_ =
      narrowed(description_.supports, description_.variants, {label, file_name, file.listing});
}

void Kernel::require_known_constants(const Constants& given) const {
  std::vector<std::string> known;
  for (const LaunchDescription& launch : description_.launches)
    std::ranges::copy(texts_of(launch.constants, &Constant::name), std::back_inserter(known));
  for (const auto& [name, value] : given) {
    if (std::ranges::count(known, name) > 0) continue;
    throw UsageError("--constants: {} has no {}{}", description_.name, name,
                     suggestion(name, known));
  }
}

/// `--symbol` takes the place of the first launch's symbol where it names one kernel that no later
/// launch runs. Otherwise, and in a built-in family, it narrows the choice among instances.
Instances Kernel::first_launch(const KernelChoice& choice) {
  const LaunchDescription& launch = description_.launches.front();
  const std::string& typed = choice.symbol;
  if (is_template(typed) || !catalog_.lists_kernels()) {
    if (typed.empty() && launch.symbol.empty()) catalog_.refuse_missing("");
    return instances_of(launch, typed.empty() ? launch.symbol : typed, choice.constants);
  }
  if (typed.empty() && !launch.symbol.empty()) return described_launch(choice.constants);

  KernelRefs found = catalog_.named(typed);
  if (typed.empty() || (description_.is_built_in && launch.symbol.empty()))
    std::erase_if(found, [&](const KernelRef& each) { return !description_.matches(*each.info); });
  if (found.empty()) catalog_.refuse_missing(typed);
  const bool replaces = !description_.is_built_in && have_one_symbol(found) &&
                        !description_.launches_later(*found.front().info);
  if (!replaces && !launch.symbol.empty()) {
    for (const KernelRef& each : found) asked_for_.insert(each.info);
    return described_launch(choice.constants);
  }
  return launch_of_one_kernel(found, choice.constants);
}

Instances Kernel::described_launch(const Constants& constants) const {
  const LaunchDescription& launch = description_.launches.front();
  Instances all = instances_of(launch, launch.symbol, constants);
  if (is_template(launch.symbol) || description_.is_built_in) return all;
  const KernelRefs found = all.named(launch.symbol);
  if (found.empty() && launch.when) return all;
  if (found.empty()) catalog_.refuse_missing(launch.symbol);
  return launch_of_one_kernel(found, constants);
}

/// The first launch, for kernels that must be builds of one.
Instances Kernel::launch_of_one_kernel(const KernelRefs& found, const Constants& constants) const {
  const KernelRef chosen = have_one_symbol(found) ? found.front() : only_kernel(found);
  if (!description_.matches(*chosen.info)) {
    throw UsageError("{} is not for {}: its [match] does not fit", description_.name,
                     chosen.info->name);
  }
  return {description_, description_.launches.front(), chosen.info->symbol, found, constants};
}

Instances Kernel::instances_of(const LaunchDescription& launch, const std::string& symbol,
                               const Constants& constants) const {
  KernelRefs found = catalog_.containing(stem_of(symbol));
  if (description_.is_built_in && !description_.versions.empty())
    std::erase_if(found, [&](const KernelRef& each) { return !launch.fits_signature(*each.info); });
  const auto is_asked = [&](const KernelRef& each) { return is_asked_for(each); };
  const bool is_narrowed =
      std::ranges::any_of(found, is_asked) && std::erase_if(found, std::not_fn(is_asked)) > 0;
  Instances instances(description_, launch, symbol, found, constants);
  instances.is_narrowed = is_narrowed;
  return instances;
}

bool Kernel::is_asked_for(const KernelRef& kernel) const {
  return asked_for_.empty() || asked_for_.contains(kernel.info);
}

Instance Kernel::for_launch(size_t index, const CallFacts& call, const Binary* neighbour) const {
  const Instances& instances = launches_.at(index);
  const LaunchDescription& launch = description_.launches.at(index);
  if (!catalog_.lists_kernels()) {
    const std::string name = expand_symbol(instances.symbol(), launch.origin, call.scope).text();
    const KernelInfo blank{.symbol = name, .name = name, .lists_arguments = false};
    return {{catalog_.binaries().front(), &unlisted_.try_emplace(name, blank).first->second}};
  }
  if (description_.is_built_in && instances.is_empty()) refuse_absent(launch);
  if (auto chosen = instances.choose(call, neighbour)) return std::move(*chosen);
  if (description_.is_built_in) refuse_absent(launch);
  catalog_.refuse_missing(instances.symbol());
}

void Kernel::refuse_absent(const LaunchDescription& launch) const {
  const std::string stem = stem_of(launch.symbol);
  for (const KernelRef& namesake : catalog_.containing(stem)) {
    if (!launch.may_run(*namesake.info)) continue;
    throw ToolError("the signature of {} is not that of {} ({}); describe it with --abi FILE",
                    base_name(namesake.info->name), description_.name, description_.versions);
  }
  // A cache has only the kernels that its process happened to need.
  throw Refusal(fmt::format("the case needs {}, which is not there", base_name(stem)),
                launch.when ? description_.names_behind(*launch.when) : std::vector<std::string>());
}

std::set<std::string> Kernel::instances() const {
  std::set<std::string> symbols;
  if (!is_template(symbol())) return symbols;
  for (const KernelRef& each : launches_.front().candidates()) {
    if (is_asked_for(each)) symbols.insert(each.info->symbol);
  }
  return symbols;
}

KernelIdentity Kernel::identity() const {
  KernelIdentity on_chip = file_.identity_on(arch_);
  if (!on_chip.sha256.empty()) return on_chip;
  if (sha256_.empty()) {
    std::set<const Binary*> binaries;
    for (const Instances& launch : launches_) {
      for (const KernelRef& each : launch.candidates()) binaries.insert(each.binary);
    }
    sha256_ = sha256_of({binaries.begin(), binaries.end()});
  }
  on_chip.sha256 = sha256_;
  return on_chip;
}

std::vector<std::string> Kernel::what_it_takes() const {
  return pa::what_it_takes(description_, supports(),
                           [this](const std::string& name) { return fact(name); });
}

std::optional<Value> Kernel::fact(const std::string& name) const {
  return fact_of(first_kernels_, file_, name);
}

std::vector<std::string> what_it_takes(const Description& description, const Supports& supports,
                                       const Scope& facts) {
  std::vector<std::string> phrases = phrases_of(supports, facts);
  if (description.computes)
    phrases.push_back("computes only sequences with " + description.computes->text());
  return phrases;
}

std::optional<Value> fact_of(const std::vector<const KernelInfo*>& kernels, const KernelFile& file,
                             const std::string& name) {
  const auto shared_value = [&](uint32_t KernelInfo::* member) {
    const auto differs = [&](const KernelInfo* it) {
      return it->*member != kernels.front()->*member;
    };
    return int64_t{
        kernels.empty() || std::ranges::any_of(kernels, differs) ? 0 : kernels.front()->*member};
  };
  if (name == "required_threads") return shared_value(&KernelInfo::required_threads);
  if (name == "argument_bytes") return shared_value(&KernelInfo::argument_bytes);
  const size_t open = name.find('(');
  if (open == std::string::npos) return std::nullopt;
  const std::string word = name.substr(open + 1, name.size() - open - 2);
  const auto has_word = [&](const std::string& text) {
    return text.find(word) != std::string::npos;
  };
  const auto has_it_in_name = [&](const KernelInfo* it) {
    return has_word(it->symbol) || has_word(it->name);
  };
  const auto takes_it = [&](const KernelInfo* it) { return it->has_argument(word); };
  if (name.starts_with("in_launcher(")) return truth_value(has_word(file.launcher));
  if (name.starts_with("in_symbol("))
    return truth_value(std::ranges::any_of(kernels, has_it_in_name));
  if (name.starts_with("has_argument(")) return truth_value(std::ranges::any_of(kernels, takes_it));
  return std::nullopt;
}

}  // namespace pa
