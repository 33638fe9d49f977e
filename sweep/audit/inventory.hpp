// Which binaries an audit runs, which earlier one each is compared with, and which are left out.
#pragma once

#include <optional>

#include "sweep/audit/request.hpp"

namespace pa::sweep::audit {

/// One build of a binary.
struct BinaryVersion {
  Case source;  ///< The request's pins, and the flags that name the file.
  std::string sha256;
  bool is_container = false;  ///< Its records have the hash of a part of it.
};

/// A binary on one chip.
struct Subject {
  std::string path;
  std::string arch;  ///< Empty when the device decides.
  BinaryVersion now;
  std::optional<BinaryVersion> before;  ///< With `--since`, unless it was added.
  std::string earlier_path;             ///< When it had another name then.
  bool has_family = true;  ///< Without one it cannot be launched, and only its hazards are sought.
  std::optional<BinaryVersion> earlier_code;  ///< As `before`, whether or not that had a family.
  std::string kernel;                         ///< Which of the file's several families.
};

/// The reason of an omission that was there at `--since`.
constexpr const char* was_removed = "removed";

struct Omission {
  std::string path;
  std::string reason;
  bool is_doubt = false;  ///< It should have been judged.
};

struct Inventory {
  std::vector<Subject> subjects;
  std::vector<Omission> omissions;
  int64_t unchanged = 0;            ///< Of those that could have been audited.
  bool has_unchanged_file = false;  ///< Of any family.
};

/// Throws UsageError.
Inventory take_inventory(const Request& request);

}  // namespace pa::sweep::audit
