// Zip archives, which is what wheels are.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/shared_bytes.hpp"

namespace pa {

struct ArchiveMember {
  std::string path;
  SharedBytes content;
};

bool is_zip(std::string_view content);

/// The members whose paths are wanted, unpacked in memory. Throws ToolError on damage, and before
/// it unpacks anything when the archive is over the limit.
std::vector<ArchiveMember> read_zip(const std::string& file,
                                    const std::function<bool(const std::string&)>& is_wanted);

}  // namespace pa
