#include "sweep/bisect/search.hpp"

#include <set>

#include "repro/case/signature.hpp"
#include "support/log.hpp"

namespace pa::sweep {
namespace {

Change change_between(const std::vector<Stretch>& stretches, size_t before, size_t after) {
  Change change{stretches[before].last, stretches[after].first};
  for (size_t i = before + 1; i < after; ++i) change.hidden.push_back(stretches[i].first);
  return change;
}

}  // namespace

bool are_alike(const Result& a, const Result& b) {
  const std::string cause = cause_kind(a.record());
  const std::string other = cause_kind(b.record());
  return may_be_same_fault(Signature(a.record()), Signature(b.record())) &&
         (cause.empty() || other.empty() || cause == other);
}

std::vector<Stretch> stretches_of(const History& history) {
  std::vector<Stretch> stretches;
  for (const Version& version : history) {
    if (stretches.empty() || stretches.back().first.binary != version.binary) {
      stretches.push_back({version, version});
    } else {
      stretches.back().last = version;
      ++stretches.back().versions;
    }
  }
  return stretches;
}

void Search::test_all(const std::vector<Version>& versions) {
  std::set<std::string> seen;
  std::vector<const Version*> fresh;
  std::vector<Case> cases;
  for (const Version& version : versions) {
    if (by_binary_.contains(version.binary) || !seen.insert(version.binary).second) continue;
    fresh.push_back(&version);
    cases.push_back(version.c);
  }
  auto results = scheduler_.run_all(cases, trials_);
  for (size_t i = 0; i < fresh.size(); ++i) {
    const bool is_commit = fresh[i]->name == fresh[i]->c.rev;
    log::info("{}  {}", fresh[i]->name.substr(0, is_commit ? 10 : std::string::npos),
              results[i].label());
    runs_ += results[i].trials();
    by_binary_[fresh[i]->binary] = std::move(results[i]);
  }
}

const Result& Search::test(const Version& version) {
  test_all({version});
  return by_binary_.at(version.binary);
}

const Result* Search::result_of(const Version& version) const {
  const auto found = by_binary_.find(version.binary);
  return found == by_binary_.end() ? nullptr : &found->second;
}

std::optional<Change> Search::bisect(const std::vector<Stretch>& stretches) {
  const auto at = [&](size_t i) -> const Result& { return test(stretches[i].first); };
  size_t low = 0;
  size_t high = stretches.size() - 1;
  test_all({stretches[low].first, stretches[high].last});
  while (low < high && !is_decided(at(low).verdict())) ++low;
  while (low < high && !is_decided(at(high).verdict())) --high;
  const Result& old = at(low);
  // Between two verdicts, the search is for the verdict. Within one, it is for the fault.
  const bool by_fault = at(high).verdict() == old.verdict();
  const auto is_as_old = [&](const Result& result) {
    return by_fault ? are_alike(result, old) : result.verdict() == old.verdict();
  };
  if (is_as_old(at(high))) return std::nullopt;

  for (;;) {
    std::vector<size_t> open;
    for (size_t i = low + 1; i < high; ++i) {
      const Result* known = result_of(stretches[i].first);
      if (known != nullptr && is_as_old(*known)) {
        // The old verdict came back here, so what happened before did not last.
        low = i;
        open.clear();
      } else if (known == nullptr || is_decided(known->verdict())) {
        open.push_back(i);
      }
    }
    if (open.empty()) return change_between(stretches, low, high);
    const size_t middle = open[open.size() / 2];
    if (!is_decided(at(middle).verdict())) continue;
    if (is_as_old(at(middle))) {
      low = middle;
    } else {
      high = middle;
    }
  }
}

std::vector<Change> Search::every_change(const std::vector<Stretch>& stretches) {
  std::vector<Version> versions;
  versions.reserve(stretches.size());
  for (const Stretch& stretch : stretches) versions.push_back(stretch.first);
  test_all(versions);
  std::vector<Change> changes;
  std::optional<size_t> last;
  for (size_t i = 0; i < versions.size(); ++i) {
    if (!is_decided(test(versions[i]).verdict())) continue;
    if (last && !are_alike(test(versions[*last]), test(versions[i]))) {
      changes.push_back(change_between(stretches, *last, i));
    }
    last = i;
  }
  return changes;
}

}  // namespace pa::sweep
