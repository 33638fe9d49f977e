// A kernel is data: a file's binaries, and the description of how to launch them.
#pragma once

#include <set>

#include "repro/family/instances.hpp"
#include "repro/source/kernel_file.hpp"

namespace pa {

/// What a case's flags say of the kernel within its file.
struct KernelChoice {
  const Description* own =
      nullptr;  ///< That of `--abi`, or null for the built-in one that matches.
  std::string symbol;
  Constants constants;
};

class Kernel {
 public:
  /// Throws ToolError when no description matches, or when there are several kernels and nothing
  /// says which. Keeps references to `file` and to the description.
  Kernel(const KernelFile& file, const Chip& chip, const KernelChoice& choice);

  const Description& description() const { return description_; }
  /// That of the first launch. It may still hold `{expressions}`.
  const std::string& symbol() const { return launches_.front().symbol(); }
  /// The symbols that those can come to, within `--symbol`. Empty when it has none.
  std::set<std::string> instances() const;
  /// The file's. For a container, the hash is that of the binaries which the launches can run.
  KernelIdentity identity() const;

  /// The description's, narrowed by the variants that match.
  const KernelLimits& limits() const { return limits_; }
  const Supports& supports() const { return limits_.supports; }
  /// Those limits, in phrases for people.
  std::vector<std::string> what_it_takes() const;
  /// The one that gives its verdict on sim, unless a case names another.
  sim::Schedule own_schedule() const { return supports().schedule.value_or(sim::Schedule::apart); }
  /// What the width of the block table must be a multiple of.
  int64_t table_multiple() const { return table_multiple_; }

  /// The value of a name that the binary alone decides, such as "has_argument(QTP)".
  std::optional<Value> fact(const std::string& name) const;

  /// What the description's launch number `index` runs in this call. `neighbour` has the launch
  /// before it. Throws Refusal when the file lacks the instance that the call needs.
  Instance for_launch(size_t index, const CallFacts& call, const Binary* neighbour) const;
  /// False when `--symbol` names some of the description's kernels, and not this one.
  bool is_asked_for(const KernelRef& kernel) const;

 private:
  Instances first_launch(const KernelChoice& choice);
  Instances instances_of(const LaunchDescription& launch, const std::string& symbol,
                         const Constants& constants) const;
  Instances described_launch(const Constants& constants) const;
  [[noreturn]] void refuse_absent(const LaunchDescription& launch) const;
  Instances launch_of_one_kernel(const KernelRefs& found, const Constants& constants) const;
  void require_known_constants(const Constants& given) const;

  const KernelFile& file_;
  std::string arch_;
  Catalog catalog_;
  const Description& description_;
  std::set<const KernelInfo*> asked_for_;
  std::vector<Instances> launches_;
  std::vector<const KernelInfo*> first_kernels_;  ///< Those that the first launch may run.
  int64_t table_multiple_ = 1;
  KernelLimits limits_;
  mutable std::map<std::string, KernelInfo> unlisted_;  ///< Where the format hides its kernels.
  mutable std::string sha256_;
};

/// As Kernel::what_it_takes() and Kernel::fact(), for kernels that are looked at and not launched.
std::vector<std::string> what_it_takes(const Description& description, const Supports& supports,
                                       const Scope& facts);
std::optional<Value> fact_of(const std::vector<const KernelInfo*>& kernels, const KernelFile& file,
                             const std::string& name);

}  // namespace pa
