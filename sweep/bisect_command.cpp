// `pa-sweep bisect`.
#include <algorithm>
#include <set>

#include "repro/case/command.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "sweep/bisect/search.hpp"
#include "sweep/command.hpp"
#include "sweep/output.hpp"
#include "sweep/report/document.hpp"

namespace pa::sweep {
namespace {

void check_flags(const Arguments& arguments, const Case& c) {
  const bool in_git = !c.aiter.empty() || !c.git.empty();
  if (arguments.has("binaries") == in_git || arguments.has("kernel")) {
    throw UsageError("give one of --aiter DIR, --git DIR --path FILE and --binaries FILE...");
  }
  if (in_git && !arguments.has("old")) throw UsageError("give the older end with --old REV");
  if (arguments.has("rev")) throw UsageError("bisect takes --old and --new, not --rev");
  if (!in_git && (arguments.has("old") || arguments.has("new"))) {
    throw UsageError("--old and --new are for a repository; --binaries are searched in order");
  }
}

class Bisection {
 public:
  Bisection(const Arguments& arguments, const Case& c, Scheduler& scheduler)
      : search_(scheduler, trials_option(arguments, 1)), all_(arguments.has("all")) {
    if (arguments.has("binaries")) {
      stretches_ = stretches_of(history_of_files(c, arguments.all("binaries")));
    } else {
      git_.emplace(c);
      const auto commits =
          git_->commits(*arguments.last("old"), arguments.last("new").value_or("HEAD"));
      for (const std::string& end : {commits.back(), commits.front()}) {
        Case at_end = c;
        at_end.rev = end;
        if (kernel_.sha256.empty()) kernel_ = scheduler.dry_run(at_end).kernel;
      }
      stretches_ = stretches_of(git_->versions(commits, kernel_));
    }
    if (all_) {
      changes_ = search_.every_change(stretches_);
    } else if (const auto change = search_.bisect(stretches_)) {
      changes_ = {*change};
    }
    for (Change& change : changes_) look_inside_merges(change);
  }

  bool is_settled() const { return !changes_.empty() && changes_[0].hidden.empty(); }

  Document document() {
    Document document;
    if (all_ || changes_.empty()) document.emplace_back(verdicts());
    for (const Change& change : changes_) append(document, describe(change));
    document.emplace_back(Bullets{remarks()});
    if (changes_.empty()) {
      document.emplace_back(Paragraph{
          all_ || search_.binaries_tested() == distinct_binaries()
              ? "No change of verdict was found."
              : "No change of verdict between the ends; --all also tests what lies between them.",
          true});
    }
    return document;
  }

  std::string json() {
    std::vector<std::string> tested;
    for (const Stretch& stretch : stretches_) {
      if (const Result* result = search_.result_of(stretch.first)) {
        tested.push_back(json_object({{"from", json_string(stretch.first.name)},
                                      {"to", json_string(stretch.last.name)},
                                      {"sha256", json_string(result->record().kernel.sha256)},
                                      {"label", json_string(result->label())}}));
      }
    }
    const auto firsts = texts_of(changes_, [](const Change& change) { return change.after.name; });
    const bool found = !changes_.empty();
    return json_object(
        {{"first", is_settled() ? json_string(changes_[0].after.name) : "null"},
         {"range", json_strings(found ? suspects(changes_[0]) : std::vector<std::string>())},
         {"before", result_at(found ? changes_[0].before : stretches_.front().first).json()},
         {"after", result_at(found ? changes_[0].after : stretches_.back().last).json()},
         {"runs", std::to_string(search_.runs())},
         {"changes", json_strings(firsts)},
         {"tested", json_array(tested)}});
  }

 private:
  /// A merge that only brings in a branch's binary is not where the change was made.
  void look_inside_merges(Change& change) {
    while (git_ && change.hidden.empty()) {
      const auto commits = git_->merged_branch(change.after.name, change.before.name);
      if (commits.empty()) return;
      std::vector<Stretch> branch;
      try {
        branch = stretches_of(git_->versions(commits, kernel_));
      } catch (const UsageError&) {
        return;  // The branch never had the file.
      }
      if (branch.back().last.binary != change.after.binary) return;
      const auto inner = search_.bisect(branch);
      const auto agree = [&](const Version& a, const Version& b) {
        return search_.test(a).verdict() == search_.test(b).verdict();
      };
      if (!inner || !inner->hidden.empty() || !agree(inner->before, change.before) ||
          !agree(inner->after, change.after)) {
        return;
      }
      merges_.push_back(change.after.name);
      change = *inner;
    }
  }

  Result result_at(const Version& version) {
    return search_.test(version).for_same_binary(version.c, case_command(version.c));
  }

  std::string short_name(const Version& version) const {
    return git_ ? version.name.substr(0, 10) : version.name;
  }

  std::string long_name(const std::string& name) const {
    return git_ ? name + "  " + git_->summary(name) : name;
  }

  static std::vector<std::string> suspects(const Change& change) {
    auto names = texts_of(change.hidden, [](const Version& version) { return version.name; });
    names.push_back(change.after.name);
    return names;
  }

  size_t distinct_binaries() const {
    std::set<std::string_view> binaries;
    for (const Stretch& stretch : stretches_) binaries.insert(stretch.first.binary);
    return binaries.size();
  }

  Table verdicts() const {
    Table table{{"from", git_ ? "commits" : "files", "sha256", "verdict", ""}};
    for (const Stretch& stretch : stretches_) {
      const Result* result = search_.result_of(stretch.first);
      if (result == nullptr) continue;
      const Record& record = result->record();
      table.rows.push_back({{short_name(stretch.first)},
                            {with_commas(stretch.versions)},
                            {record.kernel.sha256.substr(0, 12)},
                            {result->label(), std::nullopt, is_finding(record.verdict)},
                            {record.verdict == Verdict::ok ? "" : record.reason}});
    }
    return table;
  }

  Document describe(const Change& change) {
    const Result before = result_at(change.before);
    const Result after = result_at(change.after);
    const char* verb = after.verdict() == Verdict::ok
                           ? "Fixed"
                           : (before.verdict() == Verdict::ok ? "Broken" : "Changed");
    std::string names;
    for (const std::string& name : suspects(change)) names += long_name(name) + "\n";
    Document document{Heading{fmt::format(
                          "{} ({} -> {}) by{}", verb, before.label(), after.label(),
                          change.hidden.empty() ? "" : " one of these; SKIP or ERROR hides which")},
                      Code{names}};
    for (const auto& [word, version, result] :
         {std::tuple("Before", &change.before, &before), {"After", &change.after, &after}}) {
      append(document, {Heading{fmt::format("{}, at {}", word, short_name(*version))},
                        Code{result->telling().command + "\n" + record_text(result->record())}});
    }
    return document;
  }

  std::vector<std::string> remarks() {
    auto items = texts_of(
        merges_, [&](auto& merge) { return "It came in with the merge " + long_name(merge); });
    int64_t versions = 0;
    bool flaky = false;
    bool simulated = false;
    for (const Stretch& stretch : stretches_) {
      versions += stretch.versions;
      const Result* result = search_.result_of(stretch.first);
      flaky = flaky || (result != nullptr && result->is_flaky());
      simulated = simulated || (result != nullptr && result->record().device.is_simulated());
    }
    const Result& newest = search_.test(stretches_.back().last);
    if (!all_ && !changes_.empty() &&
        newest.verdict() != search_.test(changes_[0].after).verdict()) {
      items.push_back(
          fmt::format("The new end gives {}; --all shows every change.", newest.label()));
    }
    if (flaky)
      items.emplace_back(
          "The fault is flaky, so an OK may be luck; more --trials make that rarer.");
    items.push_back(fmt::format(
        "{}, {} distinct, {}{}.", count_of(versions, git_ ? "commit" : "file"), distinct_binaries(),
        count_of(search_.runs(), "run"), simulated ? ", simulated on the CPU" : ""));
    return items;
  }

  Search search_;
  bool all_;
  std::optional<GitHistory> git_;
  KernelIdentity kernel_;
  std::vector<Stretch> stretches_;
  std::vector<Change> changes_;
  std::vector<std::string> merges_;
};

}  // namespace

int bisect_command(const Arguments& arguments) {
  const Case c = case_option(arguments);
  check_flags(arguments, c);
  const auto launcher = repro_launcher(launch_options(arguments));
  Scheduler scheduler(*launcher, resources_option(arguments));
  Bisection bisection(arguments, c, scheduler);
  print(arguments.has("json") ? bisection.json() + "\n"
                              : as_text(bisection.document(), wants_colour()));
  return bisection.is_settled() ? exit_code::ok : exit_code::undecided;
}

}  // namespace pa::sweep
