// Pairs a case's binary with a device that can run it.
#pragma once

#include <memory>

#include "repro/device/device.hpp"

namespace pa {

/// The binaries that a case names, one for each target, with what the record says of their file.
struct Offer {
  std::vector<Binary> binaries;
  KernelIdentity identity;
};

/// `arch` picks among AITER's folders, and is otherwise ignored. Needs no device.
Offer find_offer(const Case& c, const std::string& arch);

struct Pairing {
  Binary binary;
  std::unique_ptr<Device> device;  ///< Null only when the caller said that it could do without.
};

/// The case's binary for a chip that is already chosen. Sets `identity`.
Binary binary_for(const Case& c, const std::string& arch, KernelIdentity& identity);

/// Fills in `record.kernel` and `record.device` as it learns them, so that a failure has them too.
/// With `needs_device` false, `--device auto` may find none.
Pairing pair_up(Case c, Record& record, bool needs_device);

}  // namespace pa
