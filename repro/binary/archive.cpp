#include "repro/binary/archive.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>

#include <minizip/unzip.h>

#include "repro/binary/decompress.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

struct ZipEntry {
  std::string path;
  uint64_t size = 0;
  unz64_file_pos position{};
};

void require_zip(bool is_sound, std::string_view what) {
  if (!is_sound) throw ToolError("truncated or damaged: {} cannot be read", what);
}

std::vector<ZipEntry> directory_of(unzFile archive) {
  std::vector<ZipEntry> entries;
  std::string name(UINT16_MAX, '\0');
  for (int status = unzGoToFirstFile(archive); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(archive)) {
    unz_file_info64 info{};
    if (status == UNZ_OK)
      status =
          unzGetCurrentFileInfo64(archive, &info, name.data(), name.size(), nullptr, 0, nullptr, 0);
    require_zip(status == UNZ_OK, "the archive's directory");
    // minizip 1.1 gives the mark that stands for a 64-bit size, in place of that size.
    if (info.uncompressed_size == UINT32_MAX)
      throw ToolError("its directory has 64-bit sizes, which cannot be read here; unzip it first");
    entries.push_back({name.substr(0, info.size_filename), info.uncompressed_size});
    unzGetFilePos64(archive, &entries.back().position);
  }
  return entries;
}

/// The library gives no more than the size that the directory states, and checks the CRC.
std::string unpack_member(unzFile archive, const ZipEntry& entry) {
  require_zip(
      unzGoToFilePos64(archive, &entry.position) == UNZ_OK && unzOpenCurrentFile(archive) == UNZ_OK,
      entry.path);
  std::string content(entry.size, '\0');
  for (uint64_t at = 0; at < entry.size;) {
    const auto wanted = static_cast<unsigned>(std::min(entry.size - at, 1 * GiB));
    const int count = unzReadCurrentFile(archive, &content[at], wanted);
    require_zip(count > 0, entry.path);
    at += count;
  }
  require_zip(unzCloseCurrentFile(archive) == UNZ_OK, entry.path);
  return content;
}

}  // namespace

bool is_zip(std::string_view content) { return content.starts_with("PK\x03\x04"); }

std::vector<ArchiveMember> read_zip(const std::string& file,
                                    const std::function<bool(const std::string&)>& is_wanted) {
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(file.c_str()), unzClose);
  require_zip(archive != nullptr, "the archive's directory");
  const std::vector<ZipEntry> entries = directory_of(archive.get());
  uint64_t total = 0;
  for (const ZipEntry& entry : entries) {
    require_unpackable(entry.size);  // So that the sum cannot wrap.
    total += entry.size;
    require_unpackable(total);
  }
  std::vector<ArchiveMember> members;
  for (const ZipEntry& entry : entries) {
    if (!is_wanted(entry.path)) continue;
    require_zip(can_unpack_to(Compression::zlib, std::filesystem::file_size(file), entry.size),
                entry.path);
    members.push_back({entry.path, SharedBytes(unpack_member(archive.get(), entry))});
  }
  return members;
}

}  // namespace pa
