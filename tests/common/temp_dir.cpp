#include "tests/common/temp_dir.hpp"

#include <cstdlib>
#include <filesystem>

#include "support/files.hpp"
#include "support/posix.hpp"

namespace pa::test {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "pa-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw_errno("mkdtemp");
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(std::string_view name, std::string_view content) const {
  const std::filesystem::path file = *this / name;
  std::filesystem::create_directories(file.parent_path());
  write_file(file, content);
  return file;
}

}  // namespace pa::test
