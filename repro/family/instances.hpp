// The kernels that one launch can run, and which of them a case needs. A C++ template's instances
// differ in their names. Triton's share one name, and differ in their constants and in what they
// assume of their arguments.
#pragma once

#include <map>

#include "repro/family/catalog.hpp"
#include "repro/family/description.hpp"
#include "repro/family/specialisation.hpp"

namespace pa {

using Constants = std::map<std::string, int64_t>;

struct Instance {
  KernelRef kernel;
  Constants constants;      ///< Those that the launch lists.
  bool has_rivals = false;  ///< Other builds suit the call as well.
};

/// A symbol for one case, cut after each expression and the text that follows it.
struct Expansion {
  std::vector<std::string> prefixes;
  std::vector<Expression> parts;

  const std::string& text() const { return prefixes.back(); }
};

class Instances {
 public:
  /// `symbol` may have `{expressions}`. `given` are the constants of `--constants`.
  Instances(const Description& description, const LaunchDescription& launch, std::string symbol,
            const KernelRefs& candidates, Constants given);

  bool is_narrowed = false;  ///< `--symbol` has left some out.

  KernelRefs candidates() const;
  bool is_empty() const { return candidates_.empty(); }
  /// Those of them that a description's `symbol` with no expression means.
  KernelRefs named(const std::string& name) const;
  const std::string& symbol() const { return symbol_; }

  /// `neighbour` has the launch before this one, or is null. Nothing when `symbol` has no
  /// expression and no kernel has that name. Throws Refusal when none is for this call.
  std::optional<Instance> choose(const CallFacts& call, const Binary* neighbour) const;

 private:
  struct Candidate {
    KernelRef kernel;
    std::string compact_name;
    mutable std::optional<Constants> recorded;  ///< Once on_record() has looked for them.
  };
  using Choice = std::vector<const Candidate*>;

  static KernelRefs kernels_of(const Choice& choice);
  Choice beside(const Binary* neighbour) const;
  Choice with_name(const Choice& choice, const std::string& name) const;
  [[noreturn]] void refuse_name(const Choice& choice, const Expansion& symbol) const;
  Choice on_record(Choice choice) const;
  Choice with_constants(Choice choice, const Scope& scope) const;
  Choice with_arguments(const Choice& choice, const CallFacts& call, const Expansion& symbol) const;
  Constants constants_of(const Candidate& candidate) const;

  const Description& description_;
  const LaunchDescription& launch_;
  std::string symbol_;
  std::vector<Candidate> candidates_;
  Constants given_;
};

/// Those of the launch's constants that the kernel's cache records.
Constants recorded_constants(const LaunchDescription& launch, const KernelInfo& kernel);

/// Throws UsageError for a `{` with no `}`.
Expansion expand_symbol(const std::string& symbol, const std::string& origin, const Scope& scope);

}  // namespace pa
