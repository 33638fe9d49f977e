#include "sweep/bisect/bisection.hpp"

#include "repro/family/fit.hpp"
#include "support/errors.hpp"

namespace pa::sweep {
namespace {

/// Every version must run the same case, so `--fit` chooses once: for the newer end, or for the
/// older if the newer's binary does not take what it comes to.
Case fitted_once(const Case& asked, const std::vector<Case>& ends) {
  std::string why_not;
  for (const Case& end : ends) {
    try {
      const auto source = open_source(end);
      Resolver resolver(end, *source, nominal_chip(likely_arch(end, *source)));
      Case fitted = fit_case(end, resolver);
      resolver.resolve_all(fitted);
      fitted.kernel = asked.kernel;
      fitted.rev = asked.rev;
      return fitted;
    } catch (const ToolError& error) {
      why_not = error.what();
    } catch (const Unsupported& error) {
      why_not = error.what();
    }
  }
  throw ToolError("--fit finds no case for either end: {}", why_not);
}

/// A merge that only brings in a branch's binary is not where the change was made.
void look_inside_merges(Bisection& found, Change& change,
                        const std::vector<KernelIdentity>& known) {
  const auto agree = [&](const Version& a, const Version& b) {
    return found.search.test(a).verdict() == found.search.test(b).verdict();
  };
  while (change.hidden.empty()) {
    const auto commits = found.git->merged_branch(change.after.name, change.before.name);
    if (commits.empty()) return;
    std::vector<Stretch> branch;
    try {
      branch = stretches_of(found.git->versions(commits, known));
    } catch (const UsageError&) {
      return;  // The branch never had the file.
    }
    if (branch.back().last.binary != change.after.binary) return;
    const auto inner = found.search.bisect(branch);
    if (!inner || !inner->hidden.empty() || !agree(inner->before, change.before) ||
        !agree(inner->after, change.after)) {
      return;
    }
    found.merges.push_back(change.after.name);
    change = *inner;
  }
}

void find_changes(Bisection& found, const History& history) {
  found.stretches = stretches_of(history);
  if (found.tested_all) {
    found.changes = found.search.every_change(found.stretches);
  } else if (const auto change = found.search.bisect(found.stretches)) {
    found.changes = {*change};
  }
}

void search_files(Bisection& found, const BisectRequest& request) {
  History history = history_of_files(request.c, request.binaries);
  if (request.c.fit) {
    history = history_of_files(fitted_once(request.c, {history.back().c, history.front().c}),
                               request.binaries);
  }
  find_changes(found, history);
}

std::vector<Case> at_both_ends(const Case& c, const std::vector<std::string>& commits) {
  std::vector<Case> ends{c, c};
  ends[0].rev = commits.back();
  ends[1].rev = commits.front();
  return ends;
}

void search_repository(Bisection& found, const BisectRequest& request, Scheduler& scheduler) {
  const auto commits = GitHistory(request.c).commits(request.old_rev, request.new_rev);
  const Case c =
      request.c.fit ? fitted_once(request.c, at_both_ends(request.c, commits)) : request.c;
  std::vector<KernelIdentity> known;
  for (const Case& end : at_both_ends(c, commits)) {
    if (known.empty()) known = scheduler.dry_run(end).all_binaries();
  }
  find_changes(found, found.git.emplace(c).versions(commits, known));
  for (Change& change : found.changes) look_inside_merges(found, change, known);
}

}  // namespace

Bisection bisect(const BisectRequest& request, Scheduler& scheduler) {
  Bisection found{Search(scheduler, request.trials), request.all};
  if (request.binaries.empty()) {
    search_repository(found, request, scheduler);
  } else {
    search_files(found, request);
  }
  return found;
}

}  // namespace pa::sweep
