#include "support/files.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>

#include "support/bytes.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// Far above any real input. It stops an endless pipe before memory runs out.
constexpr uint64_t largest_file = 4 * GiB;

std::string utf16_to_utf8(std::string text, const std::string& path) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) throw_errno("cannot read UTF-16 in " + path);
  std::string result(text.size() * 2, '\0');
  char* in = text.data();
  char* out = result.data();
  size_t in_left = text.size();
  size_t out_left = result.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) throw ToolError("{} is damaged UTF-16; save it as UTF-8", path);
  result.resize(result.size() - out_left);
  return result;
}

}  // namespace

std::string read_file(const std::string& path) {
  const std::string what = "cannot read " + path;
  // A pipe will do, as from `<(git show ...)`, but opening one must not wait for a writer.
  const Fd file(
      checked(what, [&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }));
  checked(what, [&] { return fcntl(file.get(), F_SETFL, 0); });
  struct stat status{};
  checked(what, [&] { return fstat(file.get(), &status); });
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
    throw ToolError("{}: it is a device", what);
  if (static_cast<uint64_t>(status.st_size) >= largest_file)
    throw ToolError("{}: it is larger than 4 GiB", what);
  std::string content;
  try {
    while (read_some(file.get(), content)) {
      if (content.size() >= largest_file) throw ToolError("it is larger than 4 GiB");
    }
  } catch (const ToolError& error) {
    throw ToolError("cannot read {}: {}", path, error.what());
  }
  return content;
}

void write_file(const std::string& path, std::string_view content) {
  const std::string what = "cannot write " + path;
  const Fd file(checked(
      what, [&] { return open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666); }));
  write_all(file.get(), content, what);
}

std::string read_text_file(const std::string& path) {
  try {
    std::string text = read_file(path);
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
      text = utf16_to_utf8(std::move(text), path);
    }
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    return replaced(replaced(std::move(text), "\r\n", "\n"), "\r", "\n");
  } catch (const ToolError& error) {
    throw UsageError("{}", error.what());
  }
}

}  // namespace pa
