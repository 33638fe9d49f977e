// The files that are built into pa-repro: the bundled binaries and the descriptions.
#pragma once

#include <span>
#include <string_view>

namespace pa {

struct EmbeddedFile {
  std::string_view name;  ///< Such as "q-overread.gfx950.co" or "aiter.toml".
  std::string_view content;

  bool is_description() const { return name.ends_with(".toml"); }
  /// A build of service.hip, which holds no attention kernel.
  bool is_service() const { return name.starts_with("service."); }
};

std::span<const EmbeddedFile> embedded_files();

}  // namespace pa
