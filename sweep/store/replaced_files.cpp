#include "sweep/store/replaced_files.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "repro/case/dumped_case.hpp"
#include "repro/source/disk.hpp"
#include "support/log.hpp"

namespace pa::sweep {
namespace {

/// Remembers the first hash that it is shown under each key.
class FirstHashes {
 public:
  bool differs(const std::string& key, const std::string& hash) {
    return hashes_.try_emplace(key, hash).first->second != hash;
  }

 private:
  FileHashes hashes_;
};

void add_replaced_binaries(const Sweep& sweep, std::set<std::string>& names) {
  // Most names have one hash throughout, which settles it without a look at each cell.
  std::set<std::string> suspects;
  FirstHashes by_name;
  for (const KernelIdentity& binary : sweep.kernels()) {
    if (by_name.differs(binary.name + binary.arch, binary.sha256)) suspects.insert(binary.name);
  }
  FirstHashes by_source;
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    if (!sweep.outcomes[cell]) continue;
    for (const KernelIdentity& binary : sweep.outcomes[cell]->setting->binaries) {
      if (binary.sha256.empty() || !suspects.contains(binary.name)) continue;
      if (by_source.differs(binary_source(sweep.plan, cell, binary), binary.sha256))
        names.insert(binary.name);
    }
  }
}

bool is_still_there(const KernelIdentity& binary, Case c) {
  if (c.path.empty()) c.path = binary.name;
  try {
    return open_source(c)->file_for(c, c.all_calls(), binary.arch).identity.sha256 == binary.sha256;
  } catch (const ToolError&) {
    return false;
  }
}

}  // namespace

std::set<std::string> paths_named_by(const Matrix& matrix) {
  std::set<std::string> paths;
  for (const Field& each : fields()) {
    if (each.has(trait::hashed)) paths.merge(matrix.values_of(each));
  }
  return paths;
}

FileHashes hash_files(const std::set<std::string>& paths) {
  namespace fs = std::filesystem;
  FileHashes hashes;
  for (const std::string& path : paths) {
    try {
      if (fs::is_regular_file(path)) hashes[path] = file_sha256(path);
      if (!fs::is_directory(path)) continue;
      hashes[path] = input_files_in(path).empty() ? kernel_folder_sha256(path) : dump_sha256(path);
    } catch (const std::runtime_error& error) {
      log::debug("{}", error.what());
    }
  }
  return hashes;
}

std::set<std::string> changed_files(const FileHashes& earlier, const FileHashes& now) {
  std::set<std::string> paths;
  for (const auto& [path, hash] : earlier) {
    if (!now.contains(path) || now.at(path) != hash) paths.insert(path);
  }
  return paths;
}

std::set<std::string> changed_binaries_of_trees(const Sweep& sweep) {
  std::set<std::string> names;
  std::set<std::string> sources;
  const Plan& plan = sweep.plan;
  for (size_t cell = 0; cell < plan.size(); ++cell) {
    if (!sweep.outcomes[cell] || !is_decided(sweep.outcomes[cell]->verdict)) continue;
    if (plan.value(cell, field("aiter")).empty() && plan.value(cell, field("git")).empty())
      continue;
    for (const KernelIdentity& binary : sweep.outcomes[cell]->setting->binaries) {
      const bool is_new = sources.insert(binary_source(plan, cell, binary)).second;
      if (is_new && !is_still_there(binary, plan.case_of(cell))) names.insert(binary.name);
    }
  }
  return names;
}

std::set<std::string> replaced_files(const Sweep& sweep) {
  std::set<std::string> paths;
  const auto compare = [&](FirstHashes& first, const FileHashes& files) {
    for (const auto& [path, hash] : files) {
      if (first.differs(path, hash)) paths.insert(path);
    }
  };
  FirstHashes of_runs;
  for (const RunInfo& run : sweep.runs) {
    compare(of_runs, run.files);
    paths.insert(run.replaced.begin(), run.replaced.end());
  }
  FirstHashes of_cells;
  for (const Setting* setting : sweep.settings()) compare(of_cells, setting->files);

  std::set<std::string> names;
  add_replaced_binaries(sweep, names);
  for (const std::string& path : paths) names.erase(std::filesystem::path(path).filename());
  names.merge(paths);
  return names;
}

std::string binary_source(const Plan& plan, size_t cell, const KernelIdentity& binary) {
  std::string source = binary.name + "\n" + binary.arch;
  for (const Field& each : fields()) {
    if (each.has(trait::source | trait::within_source)) source += "\n" + plan.value(cell, each);
  }
  // Of a container, a cell hashes only the binaries that these choose.
  for (const char* name : {"abi", "symbol"}) source += "\n" + plan.value(cell, field(name));
  return source;
}

}  // namespace pa::sweep
