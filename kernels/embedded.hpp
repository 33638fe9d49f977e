// The files that are built into pa-repro: the bundled binaries and the descriptions.
#pragma once

#include <span>
#include <string_view>

namespace pa {

struct EmbeddedFile {
  std::string_view name;  ///< Such as "q-overread.gfx950.co" or "aiter.toml".
  std::string_view content;
};

std::span<const EmbeddedFile> embedded_files();

}  // namespace pa
