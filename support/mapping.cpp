#include "support/mapping.hpp"

#include <algorithm>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/bytes.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// Anonymous memory when `fd` is -1. A non-null `at` replaces what is mapped there.
std::byte* map(void* at, uint64_t size, int fd) {
  const int flags =
      MAP_PRIVATE | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0) | (fd < 0 ? MAP_ANONYMOUS : 0);
  void* start = mmap(at, size, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (start == MAP_FAILED) throw_errno(fmt::format("out of memory: mmap of {}", human_bytes(size)));
  return static_cast<std::byte*>(start);
}

}  // namespace

Mapping::Mapping(uint64_t size) {
  if (size > 0) bytes_ = {map(nullptr, size, -1), size};
}

Mapping Mapping::of_file(const std::string& path) {
  const std::string what = "cannot read " + path;
  const Fd file(
      checked(what, [&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }));
  struct stat status{};
  checked(what, [&] { return fstat(file.get(), &status); });
  if (!S_ISREG(status.st_mode)) throw ToolError("{}: it is not a file", what);
  Mapping mapping(status.st_size);
  if (status.st_size > 0) map(mapping.bytes_.data(), mapping.bytes_.size(), file.get());
  return mapping;
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

void fill_lazily(std::span<std::byte> bytes, std::byte value) {
  constexpr uint64_t least = 64 * KiB;
  constexpr uint64_t tile = 16 * MiB;
  if (bytes.size() < (value == std::byte{0} ? least + 2 * page_size() : 2 * tile)) {
    std::ranges::fill(bytes, value);
    return;
  }
  const auto address = reinterpret_cast<uint64_t>(bytes.data());
  const uint64_t head = round_up(address, page_size()) - address;
  const auto pages = bytes.subspan(head, (bytes.size() - head) / page_size() * page_size());
  std::ranges::fill(bytes.first(head), value);
  std::ranges::fill(bytes.subspan(head + pages.size()), value);
  if (value == std::byte{0}) {
    map(pages.data(), pages.size(), -1);
    return;
  }
  // Copy-on-write views of one small file stand in for the whole range.
  const Fd file(checked("memfd_create", [] { return memfd_create("fill", MFD_CLOEXEC); }));
  write_all(file.get(), std::string(tile, static_cast<char>(value)), "write");
  for (uint64_t at = 0; at < pages.size(); at += tile) {
    map(&pages[at], std::min(tile, pages.size() - at), file.get());
  }
}

void prefault(std::span<std::byte> bytes) {
  if (bytes.size() < 64 * KiB) return;
  const uint64_t into_page = reinterpret_cast<uint64_t>(bytes.data()) % page_size();
  // Only a hint: Linux before 5.14 refuses it, and the pages then fault one by one.
  madvise(bytes.data() - into_page, bytes.size() + into_page, MADV_POPULATE_WRITE);
}

}  // namespace pa
