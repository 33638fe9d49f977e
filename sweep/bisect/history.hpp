// The binaries that a bisection searches, in order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "repro/case/record.hpp"
#include "repro/source/git.hpp"

namespace pa::sweep {

/// One commit or one file.
struct Version {
  std::string name;  ///< The full commit id, or the file as it was typed.
  Case c;
  std::string binary;  ///< Equal for versions that run the same binaries in the same way.
};

using History = std::vector<Version>;

/// A folder stands for the binaries in it, ordered as `ls -v` does. Throws UsageError.
History history_of_files(const Case& c, const std::vector<std::string>& paths);

/// Reads the repository of `--aiter` or `--git`, and never its work tree.
class GitHistory {
 public:
  explicit GitHistory(Case c);

  /// One line of descent from `old_rev` to `new_rev`, by first parents where there is a choice.
  /// Throws UsageError when there is none.
  std::vector<std::string> commits(const std::string& old_rev, const std::string& new_rev) const;
  /// For a merge that `parent` is on one side of: the other side, from where it forked. Else empty.
  std::vector<std::string> merged_branch(const std::string& commit,
                                         const std::string& parent) const;

  /// `known` are the binaries that the case runs at one end. Where a file has moved, its name and
  /// target say which is the same one.
  History versions(const std::vector<std::string>& commits,
                   const std::vector<KernelIdentity>& known) const;
  /// The date and the subject.
  std::string summary(const std::string& commit) const;

 private:
  struct TrackedFile {
    std::string path;
    std::vector<std::vector<std::string>> ids;  ///< As object_ids() gives them.
  };

  /// For each commit, the object id of each path; empty where there is none.
  std::vector<std::vector<std::string>> object_ids(const std::vector<std::string>& commits,
                                                   const std::vector<std::string>& paths) const;
  /// What `--path` means in these commits. Throws UsageError when none has it.
  TrackedFile track_path(const std::vector<std::string>& commits) const;
  std::vector<std::string> other_homes(const std::vector<std::string>& commits,
                                       const std::string& home) const;
  void identify_aiter(History& history, const std::vector<std::string>& commits,
                      const std::vector<KernelIdentity>& known) const;
  void identify_file(History& history, const std::vector<std::string>& commits,
                     const std::vector<KernelIdentity>& known) const;

  Case c_;
  Git git_;
};

}  // namespace pa::sweep
