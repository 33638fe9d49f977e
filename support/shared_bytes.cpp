#include "support/shared_bytes.hpp"

#include <filesystem>

#include "support/bytes.hpp"
#include "support/files.hpp"
#include "support/mapping.hpp"

namespace pa {

SharedBytes::SharedBytes(std::string content) {
  const auto kept = std::make_shared<const std::string>(std::move(content));
  owner_ = kept;
  text_ = *kept;
}

SharedBytes SharedBytes::of_file(const std::string& path) {
  std::error_code has_no_size;  // As a pipe.
  const uint64_t size = std::filesystem::file_size(path, has_no_size);
  if (has_no_size || size < 1 * MiB) return SharedBytes(read_file(path));
  const auto mapping = std::make_shared<const Mapping>(Mapping::of_file(path));
  return {mapping, text_of(mapping->bytes())};
}

}  // namespace pa
