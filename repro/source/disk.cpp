#include "repro/source/disk.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "repro/binary/archive.hpp"
#include "repro/binary/container.hpp"
#include "repro/binary/triton.hpp"
#include "repro/case/spelling.hpp"
#include "repro/source/single_file.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/regex.hpp"
#include "support/sha256.hpp"

namespace pa {
namespace {

namespace fs = std::filesystem;

constexpr const char* host_entry_point = "pa_host_attention";

/// In a folder of builds, these too are binaries.
bool is_named_as_build(const fs::path& path) {
  const std::string ending = path.extension();
  return ending.empty() || ending == ".o" || ending == ".out" || ending == ".whl";
}

bool is_named_as_library(const std::string& path) {
  return regex_matches("\\.so(\\.[0-9]+)*$", path);
}

bool is_library_with_gpu_code(const std::string& path) {
  try {
    return is_named_as_library(path) && embeds_gpu_code(SharedBytes::of_file(path).text());
  } catch (const ToolError&) {
    return true;  // It may have been one, and reading it will say what is wrong.
  }
}

/// Triton keeps the PTX from which it made each cubin.
bool is_step_to_cubin(const fs::path& path) {
  return path.extension() == ".ptx" && is_triton_entry(fs::path(path).replace_extension(".cubin"));
}

/// A file that is not named as a GPU binary need not be one.
std::vector<Binary> gpu_binaries_in(const std::string& member, const SharedBytes& content) {
  try {
    std::vector<Binary> binaries = read_binaries(content);
    std::erase_if(binaries, [](const Binary& each) { return each.vendor() == Vendor::host; });
    for (Binary& binary : binaries) binary.member = member;
    return binaries;
  } catch (const ToolError& error) {
    const bool is_damaged = std::string_view(error.what()).find("damaged") != std::string::npos;
    if (is_named_as_binary(member) || (is_named_as_library(member) && is_damaged))
      throw ToolError("{}: {}", member, error.what());
    log::debug("passed over {}: {}", member, error.what());
    return {};
  }
}

std::vector<Binary> binaries_of_folder(const std::string& folder) {
  std::vector<Binary> all;
  for (const std::string& member : kernel_files_under(folder)) {
    const std::string path = fs::path(folder) / member;
    for (Binary& binary : gpu_binaries_in(member, SharedBytes::of_file(path))) {
      if (is_triton_entry(path)) add_triton_metadata(path, binary);
      all.push_back(std::move(binary));
    }
  }
  return all;
}

class DiskFile : public SingleFileSource {
 public:
  explicit DiskFile(Case c) : case_(std::move(c)) {}

 private:
  KernelFile read() override {
    const std::string& path = case_.kernel;
    if (fs::is_directory(path)) return container_of([&] { return binaries_of_folder(path); });
    const SharedBytes content = SharedBytes::of_file(path);
    if (is_zip(content.text())) return container_of([&] { return binaries_of_wheel(); });
    KernelFile file = read_kernel_file(path, content);
    if (is_triton_entry(path)) add_triton_metadata(path, file.binaries.front());
    if (file.is_container && runs_on_host(content)) {
      file.binaries = {read_host_library(content)};
      file.binaries.front().path = path;
      file.identity.sha256 = sha256(bytes_of(content.text()));
      file.is_container = false;
    }
    return file;
  }

  KernelFile container_of(const std::function<std::vector<Binary>()>& read_all) const {
    const fs::path whole = fs::absolute(case_.kernel).lexically_normal();
    KernelFile file{
        .identity = {.name = (whole.has_filename() ? whole : whole.parent_path()).filename()},
        .is_container = true};
    try {
      file.binaries = read_all();
    } catch (const std::runtime_error& error) {
      throw ToolError("{}: {}", case_.kernel, error.what());
    }
    if (file.binaries.empty()) throw ToolError("{}: there is no GPU code in it", case_.kernel);
    return file;
  }

  /// A library takes seconds to unpack, so those that `--symbol NAME@PLACE` rules out are left.
  std::vector<Binary> binaries_of_wheel() const {
    const SymbolAndPlace asked = split_symbol(case_.symbol);
    const auto is_wanted = [&](const std::string& member) {
      if (fs::path(member).filename().string().starts_with("._")) return false;  // From macOS.
      return is_named_as_binary(member) ||
             (is_named_as_library(member) && asked.allows_file(member));
    };
    std::vector<Binary> all;
    for (const ArchiveMember& member : read_zip(case_.kernel, is_wanted))
      std::ranges::move(gpu_binaries_in(member.path, member.content), std::back_inserter(all));
    return all;
  }

  /// For a library that has GPU code as well.
  bool runs_on_host(const SharedBytes& content) const {
    if (case_.device.kind) return case_.device.kind == DeviceKind::host;
    const bool asks_for_other = !case_.symbol.empty() && case_.symbol != host_entry_point;
    if (asks_for_other || !case_.arch.empty() || !case_.abi.empty()) return false;
    return exports_function(content.text(), host_entry_point);
  }

  Case case_;
};

}  // namespace

std::unique_ptr<Source> open_on_disk(const Case& c) { return std::make_unique<DiskFile>(c); }

std::vector<std::string> builds_in(const std::string& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<std::string> paths;
  for (const auto& entry : fs::directory_iterator(path)) {
    if (!entry.is_regular_file() || entry.path().filename().string().starts_with('.')) continue;
    if (is_named_as_binary(entry.path()) || is_named_as_build(entry.path()) ||
        is_library_with_gpu_code(entry.path()))
      paths.push_back(entry.path());
  }
  std::ranges::sort(paths, [](auto& a, auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return paths;
}

std::vector<std::string> kernel_files_under(const std::string& folder) {
  std::set<std::string> paths;
  for (const std::string& path : builds_in(folder)) paths.insert(fs::path(path).filename());
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file() || entry.path().filename().string().starts_with("._")) continue;
    if (is_named_as_binary(entry.path()) || is_library_with_gpu_code(entry.path()))
      paths.insert(entry.path().lexically_relative(folder));
  }
  std::erase_if(paths,
                [&](const std::string& path) { return is_step_to_cubin(fs::path(folder) / path); });
  return {paths.begin(), paths.end()};
}

std::string file_sha256(const std::string& path) {
  return sha256(bytes_of(SharedBytes::of_file(path).text()));
}

std::string kernel_folder_sha256(const std::string& folder) {
  std::string listing;
  for (const std::string& path : kernel_files_under(folder))
    listing += path + file_sha256(fs::path(folder) / path);
  return sha256(bytes_of(listing));
}

}  // namespace pa
