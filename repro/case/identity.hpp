// What ran, and on what, as a record says it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "repro/case/choices.hpp"

namespace pa {

struct KernelIdentity {
  std::string name;
  std::string symbol;
  std::string arch;
  std::string sha256;
  std::string commit;  ///< In full, when the binary came from git.
};

/// By path, the SHA-256 of a file, or of all the files of a dump.
using FileHashes = std::map<std::string, std::string>;

struct DeviceIdentity {
  std::optional<DeviceKind> kind;  ///< Nothing when none was opened.
  std::string name;
  std::string runtime;
  std::optional<int64_t> index;

  bool is_simulated() const { return kind == DeviceKind::sim; }
  bool is_gpu() const { return DeviceChoice{kind}.is_gpu(); }
};

}  // namespace pa
