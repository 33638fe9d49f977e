// What `--git` names: one file at one revision of a repository.
#pragma once

#include <memory>
#include <string>

#include "repro/source/source.hpp"

namespace pa {

std::unique_ptr<Source> open_git_file(const std::string& repository, const std::string& rev,
                                      const std::string& path);

}  // namespace pa
