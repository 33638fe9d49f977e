// The files on one side of an audit, and the little that must be known of each to choose among
// them.
#pragma once

#include "sweep/audit/request.hpp"

namespace pa::sweep::audit {

struct ListedFile {
  std::string path;
  std::string relative_path;  ///< Within its repository, or the folder that was named.
  Case source;                ///< The request's pins, and the flags that name this file.
  std::string sha256;
  /// The `--symbol` of this entry, when the file has one for each of several families.
  std::string kernel;
  bool is_container = false;  ///< Its cells' records have other hashes than `sha256`.
  /// The chips to audit it for. "" leaves the choice to pa-repro.
  std::vector<std::string> chips;
  bool is_known = false;    ///< It has a kernel of a known family, or one that `--abi` describes.
  bool is_damaged = false;  ///< It cannot be read, so it may have one.
  std::string why_not;      ///< When it is not known.
};

/// What `--path`, `--kernel` and `--arch` select. Throws UsageError for a bad `--abi`.
std::vector<ListedFile> list_files(const Request& request);
/// The same at `--since`, with each file that may have moved since, and those at `more_paths`.
std::vector<ListedFile> list_earlier_files(const Request& request,
                                           const std::vector<std::string>& more_paths);

/// True when one of the `patterns` of `--path` fits, or there is none.
bool is_selected(const std::string& path, const std::vector<std::string>& patterns);

}  // namespace pa::sweep::audit
