// One module of device code, or one CPU library: what a runtime loads in one piece.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "repro/binary/kernel_info.hpp"
#include "repro/binary/target.hpp"
#include "support/shared_bytes.hpp"

namespace pa {

/// A library may have hundreds of these and a case needs one or two, so each is unpacked and read
/// only when it is asked for. The methods that do that throw ToolError on damage.
struct Binary {
  std::string format;           ///< For people, such as "cubin".
  std::vector<Target> targets;  ///< One, except in a fatbin, where the driver chooses.
  std::function<SharedBytes()> unpack;
  std::function<std::vector<KernelInfo>(std::string_view image)> read_kernels;

  std::string path;    ///< The file on disk, if it is one.
  std::string member;  ///< The path of its file within a wheel or a folder.
  /// Which of its file's several bundles has it, from 1. The binaries of one bundle are builds of
  /// the same source.
  int bundle = 0;
  bool is_triton = false;

  Vendor vendor() const { return targets.at(0).vendor(); }
  /// "vllm/_C.abi3.so#3". Empty when it is all that there is.
  std::string place() const;

  /// What the runtime loads.
  std::string_view image() const;
  /// Empty when the format hides them.
  const std::vector<KernelInfo>& kernels() const;
  /// Those of its kernels, which are far quicker to get than the rest.
  const std::vector<std::string>& symbols() const;

  struct Cache {
    std::optional<SharedBytes> image;
    std::optional<std::vector<KernelInfo>> kernels;
    std::optional<std::vector<std::string>> symbols;
  };
  mutable Cache cache;
};

/// For an image that needs no unpacking.
inline std::function<SharedBytes()> as_it_is(SharedBytes image) {
  return [kept = std::move(image)] { return kept; };
}

}  // namespace pa
