// What the finished cells of a folder ran, so that a resumed sweep runs the same.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "support/errors.hpp"
#include "sweep/run/scheduler.hpp"
#include "sweep/store/outcome.hpp"

namespace pa::sweep {

UsageError cannot_resume(const std::string& folder, const std::string& why);

class EarlierFiles {
 public:
  EarlierFiles(const Plan& plan, std::string folder) : plan_(plan), folder_(std::move(folder)) {}

  void add(size_t cell, const Outcome& outcome);
  /// Asks pa-repro what those cells would run now, and throws when anything differs.
  void check(Scheduler& scheduler) const;
  /// Throws when a file of `earlier` is not the same `now`.
  void require_same(const FileHashes& earlier, const FileHashes& now) const;

 private:
  const Plan& plan_;
  std::string folder_;
  std::set<std::string> seen_;  ///< Each binary's source, or other file's path, with its hash.
  /// Some cells that between them ran all of those.
  std::map<size_t, std::shared_ptr<const Setting>> witnesses_;
};

}  // namespace pa::sweep
