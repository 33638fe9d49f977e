#include "repro/run/device_choice.hpp"

#include <algorithm>

#include "repro/case/spelling.hpp"
#include "repro/source/bundled.hpp"
#include "repro/source/source.hpp"
#include "support/log.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

using Kind = DeviceChoice::Kind;

std::vector<Target> targets_of(const std::vector<Binary>& binaries) {
  std::vector<Target> targets;
  for (const Binary& binary : binaries)
    targets.insert(targets.end(), binary.targets.begin(), binary.targets.end());
  return targets;
}

bool any_runs_on(const std::vector<Target>& targets, const std::string& chip) {
  return std::ranges::any_of(targets, [&](const Target& target) { return target.runs_on(chip); });
}

std::string listed(const std::vector<Target>& targets) {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const Target& target : targets)
    names.push_back(target.arch + (target.is_ptx ? " (PTX)" : ""));
  return join(names, ", ");
}

class DeviceFinder {
 public:
  DeviceFinder(const Case& c, std::vector<Target> targets, std::string binary_name)
      : case_(c), targets_(std::move(targets)), binary_name_(std::move(binary_name)) {}

  std::unique_ptr<Device> find() {
    if (!case_.arch.empty() && !any_runs_on(targets_, case_.arch)) refuse("--arch " + case_.arch);
    if (case_.device.kind != Kind::automatic) return open(case_.device.kind);
    std::string why_not;
    for (const Kind kind : {Kind::hip, Kind::cuda, Kind::host, Kind::sim}) {
      if (!may_suit(kind)) continue;
      try {
        return open(kind);
      } catch (const ToolError& error) {
        log::debug("not using {}: {}", name_of(kind), error.what());
        why_not += (why_not.empty() ? "" : "; ") + std::string(error.what());
      }
    }
    throw ToolError("no device here can run {}: {}", binary_name_, why_not);
  }

 private:
  bool may_suit(Kind kind) const {
    const Vendor vendor =
        kind == Kind::cuda ? Vendor::nvidia : (kind == Kind::host ? Vendor::host : Vendor::amd);
    if (!case_.arch.empty()) return Target{case_.arch}.vendor() == vendor;
    return std::ranges::count(targets_, vendor, &Target::vendor) > 0;
  }

  std::unique_ptr<Device> open(Kind kind) const {
    if (kind != Kind::sim && is_bundled(case_) && is_endless(case_.kernel)) {
      throw Unsupported("an endless kernel can take a GPU down, so {} runs only on sim",
                        case_.kernel);
    }
    if (!may_suit(kind)) refuse("--device " + name_of(kind));
    const int index = case_.device.index.value_or(0);
    std::unique_ptr<Device> device;
    if (kind == Kind::hip) device = open_hip(index, case_.placement != Placement::plain);
    if (kind == Kind::cuda) device = open_cuda(index);
    if (kind == Kind::host) device = open_host();
    if (kind == Kind::sim) device = open_sim(simulated_arch());
    const DeviceInfo& info = device->info();
    if (!case_.arch.empty() && case_.arch != info.arch) {
      throw ToolError("--arch is {}, and {} is {}", case_.arch, info.identity.name, info.arch);
    }
    if (!any_runs_on(targets_, info.arch))
      refuse(fmt::format("{} ({})", info.identity.name, info.arch));
    return device;
  }

  std::string simulated_arch() const {
    if (!case_.arch.empty()) return case_.arch;
    for (const char* arch : {"gfx950", "gfx942"}) {
      if (any_runs_on(targets_, arch)) return arch;
    }
    return targets_.front().arch;
  }

  [[noreturn]] void refuse(const std::string& what) const {
    const bool lacks_nvcc =
        is_bundled(case_) && std::ranges::count(targets_, Vendor::nvidia, &Target::vendor) == 0;
    throw ToolError("{} is built for {}, which does not suit {}{}", binary_name_, listed(targets_),
                    what, lacks_nvcc ? "; this pa-repro was built without nvcc" : "");
  }

  const Case& case_;
  std::vector<Target> targets_;
  std::string binary_name_;
};

Binary take_suited(Offer offer, const std::string& arch, KernelIdentity& identity) {
  identity = offer.identity;
  identity.arch = arch;
  const auto suited = std::ranges::find_if(
      offer.binaries, [&](const Binary& each) { return any_runs_on(each.targets, arch); });
  if (suited == offer.binaries.end()) {
    throw ToolError("{} is marked for {}, not {}", identity.name,
                    listed(targets_of(offer.binaries)), arch);
  }
  // A bundled kernel has no file, and a binary of its own for each target.
  if (identity.sha256.empty()) identity.sha256 = sha256(bytes_of(suited->image));
  return std::move(*suited);
}

}  // namespace

Offer find_offer(const Case& c, const std::string& arch) {
  if (is_bundled(c)) return {bundled_binaries(c.kernel), {.name = c.kernel}};
  const BinaryFile file = find_binary(c, arch);
  Offer offer{{},
              {.name = file.name, .sha256 = sha256(bytes_of(file.content)), .commit = file.commit}};
  try {
    offer.binaries = read_binaries(file.content);
  } catch (const ToolError& error) {
    throw ToolError("{}: {}", file.path, error.what());
  }
  if (file.commit.empty()) offer.binaries.front().path = file.path;
  return offer;
}

Binary binary_for(const Case& c, const std::string& arch, KernelIdentity& identity) {
  return take_suited(find_offer(c, arch), arch, identity);
}

Pairing pair_up(Case c, Record& record, bool needs_device) {
  if (c.device.kind == Kind::automatic && is_bundled(c) && is_endless(c.kernel))
    c.device.kind = Kind::sim;

  // AITER's binary depends on the chip, so there the device comes first.
  std::optional<Offer> offer;
  std::vector<Target> targets{{"gfx950"}, {"gfx942"}};
  if (c.aiter.empty()) {
    offer = find_offer(c, c.arch);
    record.kernel = offer->identity;
    targets = targets_of(offer->binaries);
  }
  Pairing pairing;
  std::string arch = c.arch.empty() ? targets.front().arch : c.arch;
  try {
    pairing.device =
        DeviceFinder(c, targets, offer ? offer->identity.name : "AITER's paged attention").find();
    record.device = pairing.device->info().identity;
    arch = pairing.device->info().arch;
  } catch (const ToolError& error) {
    if (needs_device || c.device.kind != Kind::automatic) throw;
    record.notes.emplace_back(error.what());
  }
  pairing.binary = offer ? take_suited(std::move(*offer), arch, record.kernel)
                         : binary_for(c, arch, record.kernel);
  return pairing;
}

}  // namespace pa
