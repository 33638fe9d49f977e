// What `--kernel` names on disk: a binary, a host library, a wheel, a folder or a Triton cache.
#pragma once

#include "repro/source/source.hpp"

namespace pa {

std::unique_ptr<Source> open_on_disk(const Case& c);

/// `path` itself, or the builds that lie directly in that folder, ordered as `ls -v` does.
std::vector<std::string> builds_in(const std::string& path);

/// Those, and at any depth the GPU binaries and the libraries that have GPU code. Each path is
/// relative to `folder`.
std::vector<std::string> kernel_files_under(const std::string& folder);

std::string file_sha256(const std::string& path);

/// Of the names and contents of kernel_files_under().
std::string kernel_folder_sha256(const std::string& folder);

}  // namespace pa
