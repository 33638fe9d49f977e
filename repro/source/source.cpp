#include "repro/source/source.hpp"

#include <algorithm>

#include "repro/source/aiter.hpp"
#include "repro/source/bundled.hpp"
#include "repro/source/disk.hpp"
#include "repro/source/git_file.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

/// Only the query's length can change which file runs a call.
std::vector<const KernelFile*> files_of_mix(Source& source, Case c, const std::string& arch) {
  c.mix = false;
  std::vector<const KernelFile*> files = source.files_of(c, arch);
  while (source.only_file() == nullptr && --c.qlen > 0) {
    try {
      const KernelFile* file = &source.file_for(c, c.all_calls(), arch);
      if (std::ranges::count(files, file) == 0) files.push_back(file);
    } catch (const Unsupported&) {
      continue;  // Such calls are left out.
    }
  }
  return files;
}

}  // namespace

std::vector<const KernelFile*> Source::files_of(const Case& c, const std::string& arch) {
  if (c.mix) return files_of_mix(*this, c, arch);
  std::vector<const KernelFile*> files;
  for (const CallRange calls : call_groups(c)) {
    try {
      const KernelFile* file = &file_for(c, calls, arch);
      if (std::ranges::count(files, file) == 0) files.push_back(file);
    } catch (const Error&) {
      if (files.empty()) throw;
      break;
    }
  }
  return files;
}

std::unique_ptr<Source> open_source(const Case& c) {
  if (!c.aiter.empty()) return open_aiter(c);
  if (!c.git.empty()) return open_git_file(c.git, c.rev, c.path);
  if (is_bundled(c.kernel)) return open_bundled(c.kernel);
  return open_on_disk(c);
}

std::string likely_arch(const Case& c, Source& source) {
  if (!c.arch.empty()) return c.arch;
  const std::vector<Target> targets = source.targets();
  for (const char* arch : {"gfx950", "gfx942"}) {
    if (any_runs_on(targets, arch)) return arch;
  }
  return targets.front().chips().front();
}

}  // namespace pa
