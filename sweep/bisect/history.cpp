#include "sweep/bisect/history.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "repro/case/dumped_case.hpp"
#include "repro/source/aiter.hpp"
#include "repro/source/bundled.hpp"
#include "repro/source/disk.hpp"
#include "repro/source/source.hpp"
#include "repro/source/tree.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

constexpr std::string_view nul("\0", 1);

size_t shared_components(const std::string& a, const std::string& b) {
  const Texts parts = split(b, "/");
  return std::ranges::count_if(split(a, "/"),
                               [&](auto& part) { return std::ranges::count(parts, part); });
}

std::string identity_of_binaries(const Case& c, const std::string& arch) {
  const auto source = open_source(c);
  std::string identity;
  for (const KernelFile* file : source->files_of(c, arch))
    identity += file->identity.sha256 + sha256(bytes_of(file->launcher));
  return identity;
}

}  // namespace

History history_of_files(const Case& c, const Texts& paths) {
  History history;
  for (const std::string& path : paths) {
    for (const std::string& file : builds_in(path)) {
      Version version{file, c, file};
      version.c.kernel = file;
      if (!is_bundled(file)) {
        if (!fs::is_regular_file(file)) throw UsageError("--binaries: {} is not a file", file);
        version.c.kernel = fs::absolute(file);
        version.binary = file_sha256(file);
      }
      history.push_back(std::move(version));
    }
  }
  if (history.size() < 2) {
    throw UsageError("--binaries needs two binaries or more, and has {}", history.size());
  }
  return history;
}

GitHistory::GitHistory(Case c) : c_(std::move(c)), git_(c_.repository()) {}

Texts GitHistory::commits(const std::string& old_rev, const std::string& new_rev) const {
  Texts ends;
  try {
    ends = {git_.commit(old_rev), git_.commit(new_rev)};
  } catch (const ToolError& error) {
    throw UsageError("{}", error.what());
  }
  if (ends[0] == ends[1]) throw UsageError("--old and --new are the same commit");
  std::map<std::string, Texts> parents;
  for (const std::string& line :
       split(git_.run({"rev-list", "--parents", "--ancestry-path", ends[0] + ".." + ends[1]}),
             "\n")) {
    const Texts ids = split(line, " ");
    parents[ids[0]].assign(ids.begin() + 1, ids.end());
  }
  if (!parents.contains(ends[1])) {
    throw UsageError(
        "--old {0} is not an ancestor of --new {1}; swap them, or start from "
        "`git merge-base {0} {1}`",
        old_rev, new_rev);
  }
  Texts line{ends[1]};
  while (line.back() != ends[0]) {
    line.push_back(*std::ranges::find_if(parents.at(line.back()), [&](const std::string& id) {
      return id == ends[0] || parents.contains(id);
    }));
  }
  std::ranges::reverse(line);
  return line;
}

Texts GitHistory::merged_branch(const std::string& commit, const std::string& parent) const {
  Texts others = split(git_.run({"rev-parse", commit + "^@"}), "\n");
  std::erase(others, parent);
  if (others.size() != 1) return {};
  Texts line =
      split(git_.run({"rev-list", "--first-parent", "--reverse", others[0], "^" + parent}), "\n");
  if (line.empty()) return {};
  const Texts fork = split(git_.run({"rev-parse", line[0] + "^@"}), "\n");
  if (fork.empty()) return {};
  line.insert(line.begin(), fork[0]);
  return line;
}

std::vector<Texts> GitHistory::object_ids(const Texts& commits, const Texts& paths) const {
  std::string questions;
  for (const std::string& commit : commits) {
    for (const std::string& path : paths) questions += fmt::format("{}:{}\n", commit, path);
  }
  const Texts answers = split(
      git_.run({"cat-file", "--batch-check=%(objectname)", "--follow-symlinks"}, questions), "\n");
  std::vector<Texts> ids(commits.size());
  size_t next = 0;
  for (Texts& row : ids) {
    while (row.size() < paths.size()) {
      // What is not an id is "NAME missing", or two lines about a broken link.
      const std::string& answer = answers.at(next++);
      const bool is_id = answer.find(' ') == std::string::npos;
      if (!is_id && !answer.ends_with(" missing")) ++next;
      row.push_back(is_id ? answer : "");
    }
  }
  return ids;
}

History GitHistory::versions(const Texts& commits, const std::vector<KernelIdentity>& known) const {
  History history;
  for (const std::string& commit : commits) {
    history.push_back({commit, c_});
    history.back().c.rev = commit;
  }
  if (c_.aiter.empty()) {
    identify_file(history, commits, known);
  } else {
    identify_aiter(history, commits, known);
  }
  return history;
}

// Choosing a binary takes several git processes, so it is done once for each state of the places
// that the source looks in, and not for each of thousands of commits.
void GitHistory::identify_aiter(History& history, const Texts& commits,
                                const std::vector<KernelIdentity>& known) const {
  std::string arch = c_.arch.empty() ? "gfx950" : c_.arch;
  if (!known.empty()) arch = known[0].arch;
  // An older revision may have the file in another folder, or no table to choose it from. Naming
  // the file then runs the same case, unless that case needs several.
  Texts paths{c_.path};
  if (known.size() == 1) paths.push_back(known[0].name);

  const Case shaped = c_.load.empty() ? c_ : case_of_dump(c_, Dump(c_.load));
  Texts places{aiter_folder(shaped, arch)};
  Texts names = texts_of(known, &KernelIdentity::name);
  if (!c_.path.empty()) names.push_back(c_.path);
  for (const std::string& name : names) {
    std::ranges::copy(aiter_places(name, arch), std::back_inserter(places));
    std::ranges::copy(aiter_launcher_of(name), std::back_inserter(places));
  }
  const auto ids = object_ids(commits, places);
  std::map<Texts, const Version*> first_with;
  for (size_t i = 0; i < history.size(); ++i) {
    Version& version = history[i];
    if (const auto [first, is_new] = first_with.emplace(ids[i], &version); !is_new) {
      version.binary = first->second->binary;
      version.c.path = first->second->c.path;
      version.c.arch = first->second->c.arch;
      continue;
    }
    version.binary = "none at " + join(ids[i], ",");  // pa-repro will say why.
    for (const std::string& path : paths) {
      try {
        Case c = shaped;
        c.rev = version.name;
        c.path = path;
        if (path != c_.path && !c_.path.empty()) c.arch = arch;  // The name alone does not tell.
        version.binary = identity_of_binaries(c, arch);
        version.c.path = c.path;
        version.c.arch = c.arch;
        break;
      } catch (const Unsupported&) {
        break;
      } catch (const ToolError&) {
        continue;
      }
    }
  }
}

// Files of the same name, and those that were renamed with no byte changed. Git's guess by
// similarity is of no use: it pairs the binaries of different targets and types.
Texts GitHistory::other_homes(const Texts& commits, const std::string& home) const {
  const std::string range = commits.front() + ".." + commits.back();
  std::set<std::string> homes{home};
  Texts paths = git_.paths(commits.front(), ".");
  const Texts changes = split(git_.run({"log", "-z", "--format=", "--name-status", "-M100%", "-m",
                                        "--first-parent", "--diff-filter=AR", range}),
                              nul);
  std::vector<std::pair<std::string, std::string>> renames;
  for (size_t i = 0; i + 1 < changes.size(); i += 2) {
    if (changes[i] == "R100" && i + 2 < changes.size()) {
      renames.emplace_back(changes[i + 1], changes[i + 2]);
      ++i;
    }
    paths.push_back(changes[i + 1]);
  }
  for (size_t before = 0; before != homes.size();) {
    before = homes.size();
    for (const auto& [from, to] : renames) {
      if (homes.contains(from) || homes.contains(to)) homes.insert({from, to});
    }
  }
  for (const std::string& path : paths) {
    if (fs::path(path).filename() == fs::path(home).filename()) homes.insert(path);
  }
  return {homes.begin(), homes.end()};
}

GitHistory::TrackedFile GitHistory::track_path(const Texts& commits) const {
  for (const std::string& reading : readings_of(c_.path)) {
    const std::string path = fs::path(reading).lexically_normal();
    auto ids = object_ids(commits, {path});
    if (std::ranges::count(ids, Texts{""}) < std::ssize(commits)) return {path, std::move(ids)};
  }
  throw UsageError("no commit in the range has a file {}", c_.path);
}

void GitHistory::identify_file(History& history, const Texts& commits,
                               const std::vector<KernelIdentity>& known) const {
  const auto [path, own] = track_path(commits);
  const size_t lacking = std::ranges::count(own, Texts{""});
  for (size_t i = 0; i < history.size(); ++i) history[i].binary = own[i][0];
  if (lacking == 0) return;

  const Texts homes = other_homes(commits, path);
  const auto ids = object_ids(commits, homes);
  // A file that is ever there beside ours is a sibling, and not ours in another place.
  std::vector<bool> is_sibling(homes.size());
  for (size_t i = 0; i < commits.size(); ++i) {
    for (size_t j = 0; j < homes.size(); ++j) {
      if (!own[i][0].empty() && !ids[i][j].empty() && ids[i][j] != own[i][0]) is_sibling[j] = true;
    }
  }
  for (size_t i = 0; i < commits.size(); ++i) {
    if (!own[i][0].empty()) continue;
    std::multimap<size_t, size_t, std::greater<>> by_likeness;
    for (size_t j = 0; j < homes.size(); ++j) {
      if (!is_sibling[j] && !ids[i][j].empty())
        by_likeness.emplace(shared_components(homes[j], path), j);
    }
    if (by_likeness.empty() || by_likeness.count(by_likeness.begin()->first) > 1) continue;
    const size_t home = by_likeness.begin()->second;
    history[i].binary = ids[i][home];
    history[i].c.path = homes[home];
    // Another target's file is then refused.
    if (c_.arch.empty() && !known.empty()) history[i].c.arch = known[0].arch;
  }
}

std::string GitHistory::summary(const std::string& commit) const {
  return std::string(
      trim(git_.run({"log", "-1", "--no-show-signature", "--format=%cs %s", commit})));
}

}  // namespace pa::sweep
