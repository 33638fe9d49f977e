// An audit's result folder. Beside a sweep's run.json, records and logs it has audit.json, which
// says what was asked, and in binaries/ a file for each binary that is finished.
#pragma once

#include "sweep/audit/inventory.hpp"
#include "sweep/audit/result.hpp"
#include "sweep/store/folder.hpp"

namespace pa::sweep::audit {

/// audit.json.
struct Outline {
  std::string title;
  std::vector<std::string> flags;  ///< As Request::flags().
  bool is_compared = false;
  std::vector<BinaryResult> binaries;  ///< With only what names each.
  std::vector<Omission> omissions;
  int64_t unchanged = 0;
  bool has_unchanged_file = false;  ///< Of any family.
  FileHashes files;  ///< The description, and the earlier versions by their paths now.

  /// True when some binary of a known family was chosen, changed or not, or when files were chosen
  /// and none of them has changed.
  bool has_matched() const;
};

Outline outline_of(const Request& request, const Inventory& inventory);
std::string outline_to_json(const Outline& outline);

bool is_audit_folder(const std::string& folder);
/// Throws UsageError on damage, and on a schema from a later release.
Outline read_outline(const std::string& folder);

/// `index` is the binary's place in the outline.
void write_result(const Folder& folder, size_t index, const BinaryResult& result);
std::optional<BinaryResult> read_result(const std::string& folder, size_t index);

/// True when `shard` has the binary at that place.
bool is_in_shard(size_t index, Shard shard);

/// The problem of a binary that has no result.
constexpr const char* never_finished = "its audit never finished";

/// An audit as it is stored, with its shards merged.
struct Audit {
  Outline outline;
  std::vector<BinaryResult> binaries;
  std::vector<Outcome> positive_controls;
  std::vector<RunInfo> runs;
};

/// With `shard`, only its binaries are looked for. Throws UsageError.
Audit load_audit(const std::vector<std::string>& folders, Shard shard = {});

}  // namespace pa::sweep::audit
