#include "sweep/triage/commits.hpp"

#include <filesystem>

#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/regex.hpp"
#include "sweep/bisect/bisection.hpp"

namespace pa::sweep {
namespace {

std::string commit_text(const Commit& commit) {
  return fmt::format("{:.10} ({})", commit.id, commit.summary);
}

class CommitSearch {
 public:
  CommitSearch(Scheduler& scheduler, const Result& smallest, int64_t trials)
      : scheduler_(scheduler),
        smallest_(smallest),
        fault_(smallest.record()),
        trials_(trials),
        git_(fault_.c.repository()) {}

  CommitFinding brought() {
    const std::string own = own_commit();
    const std::string root = first_line({"rev-list", "--first-parent", "--max-parents=0", own});
    if (root == own) return found("It is in the first commit, ", own);
    const Bisection search = between(root, own);
    if (!shows_fault(search, search.stretches.back().last))
      return {.text =
                  fmt::format("The commit {:.10} does not show it, so it is not committed.", own)};
    if (!search.changes.empty()) return from_change(search, search.changes.back(), "It came with ");
    // Wherever the case can run at all, it fails.
    for (const Stretch& stretch : search.stretches) {
      if (shows_fault(search, stretch.first))
        return found("It is as old as the first commit that can run this case, ",
                     stretch.first.name);
    }
    return {.text = "No commit was found that brought it."};
  }

  CommitFinding fixed() {
    const std::string own = own_commit();
    const std::string head = git_.commit("HEAD");
    if (own == head) return {.text = "It is in HEAD, so no commit there has fixed it."};
    // The revision may be on a branch of its own.
    const std::string fork = first_line({"merge-base", own, head});
    if (fork == head) return {.text = "The revision is newer than HEAD, so no fix was looked for."};
    const Bisection search = between(fork, head);
    if (!shows_fault(search, search.stretches.front().first)) {
      return {.text = fmt::format(
                  "It is not in {:.10}, where the revision's branch left that of HEAD.", fork)};
    }
    const bool is_in_head = shows_fault(search, search.stretches.back().last);
    if (is_in_head && search.changes.empty())
      return {.text = fmt::format("It is still in HEAD, {:.10}.", head)};
    if (is_in_head) {
      return {.text = fmt::format("It goes with {}, and is back in HEAD since {}.",
                                  commit_text(commit_of(search.changes.front().after.name)),
                                  commit_text(commit_of(search.changes.back().after.name)))};
    }
    if (search.changes.empty())
      return {.text = "No commit fixes it, up to where the case can no longer run."};
    const Result& after = *search.search.result_of(search.changes[0].after);
    if (after.verdict() == Verdict::ok)
      return from_change(search, search.changes[0], "It is fixed by ");
    return {.text = fmt::format("It gives way to another fault, {} {}, with {}.", after.label(),
                                after.record().reason,
                                commit_text(commit_of(search.changes[0].after.name)))};
  }

 private:
  std::string own_commit() const {
    return fault_.kernel.commit.empty() ? git_.commit("HEAD") : fault_.kernel.commit;
  }

  std::string first_line(const std::vector<std::string>& command) const {
    const std::string output = git_.run(command);
    return output.substr(0, output.find('\n'));
  }

  /// A fault can come and go, so each distinct binary is run.
  Bisection between(const std::string& old_rev, const std::string& new_rev) {
    Case c = fault_.c;
    c.rev.clear();
    return bisect({.c = c, .old_rev = old_rev, .new_rev = new_rev, .all = true, .trials = trials_},
                  scheduler_);
  }

  bool shows_fault(const Bisection& search, const Version& version) const {
    const Result* result = search.search.result_of(version);
    return result != nullptr && are_alike(*result, smallest_);
  }

  Commit commit_of(const std::string& id) const { return {id, GitHistory(fault_.c).summary(id)}; }

  CommitFinding found(const std::string& lead, const std::string& id) const {
    const Commit commit = commit_of(id);
    return {.commit = commit, .text = lead + commit_text(commit) + "."};
  }

  CommitFinding from_change(const Bisection& search, const Change& change,
                            const std::string& lead) {
    if (!change.hidden.empty()) {
      return {.text =
                  fmt::format("{}a commit from {:.10} to {:.10}; the case cannot run in between.",
                              lead, change.hidden[0].name, change.after.name)};
    }
    CommitFinding finding = found(lead, change.after.name);
    if (const auto inner =
            in_pull_request(*finding.commit, *search.search.result_of(change.after))) {
      finding.text +=
          fmt::format(" In the pull request that it squashes, that is {}.", commit_text(*inner));
    }
    return finding;
  }

  /// GitHub ends the subject of a squashed pull request with its number.
  std::optional<Commit> in_pull_request(const Commit& squash, const Result& after) {
    const auto number = regex_search("\\(#([0-9]+)\\)$", squash.summary);
    if (!number) return std::nullopt;
    try {
      const std::string tip = git_.commit(fmt::format("refs/pull/{}/head", number->at(1)));
      const Bisection search = between(first_line({"merge-base", tip, squash.id}), tip);
      if (search.changes.empty() || !search.changes.back().hidden.empty()) return std::nullopt;
      const Version& version = search.changes.back().after;
      if (are_alike(*search.search.result_of(version), after)) return commit_of(version.name);
    } catch (const Error& error) {
      log::debug("the pull request was not searched: {}", error.what());
    }
    return std::nullopt;
  }

  Scheduler& scheduler_;
  const Result& smallest_;
  const Record& fault_;
  int64_t trials_;
  Git git_;
};

CommitFinding or_why_not(const char* what, const std::function<CommitFinding()>& search) {
  log::info("looking for the commit that {} it", what);
  try {
    return search();
  } catch (const Error& error) {
    return {.text = fmt::format("The search for the commit that {} it failed: {}.", what,
                                error.what())};
  }
}

}  // namespace

std::optional<FaultCommits> find_commits(Scheduler& scheduler, const Result& smallest,
                                         int64_t trials) {
  const Record& fault = smallest.record();
  const std::string& folder = fault.c.repository();
  std::error_code unreadable;
  const bool is_checkout = !folder.empty() && std::filesystem::exists(folder + "/.git", unreadable);
  if (fault.kernel.commit.empty() && !is_checkout) return std::nullopt;
  CommitSearch search(scheduler, smallest, trials);
  return FaultCommits{or_why_not("brought", [&] { return search.brought(); }),
                      or_why_not("fixed", [&] { return search.fixed(); })};
}

}  // namespace pa::sweep
