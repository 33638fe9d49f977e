#include "repro/run/device_choice.hpp"

#include <algorithm>

#include "repro/case/spelling.hpp"
#include "support/log.hpp"

namespace pa {
namespace {

Vendor vendor_of(DeviceKind kind) {
  if (kind == DeviceKind::cuda) return Vendor::nvidia;
  return kind == DeviceKind::host ? Vendor::host : Vendor::amd;
}

class DeviceFinder {
 public:
  DeviceFinder(const Case& c, Source& source)
      : case_(c),
        targets_(source.targets()),
        simulated_arch_(likely_arch(c, source)),
        binary_name_(source.name()),
        file_(source.only_file()) {}

  std::unique_ptr<Device> find() {
    if (!case_.arch.empty() && !any_runs_on(targets_, case_.arch)) refuse("--arch " + case_.arch);
    if (case_.device.kind) return open(*case_.device.kind);
    if (is_endless()) return open(DeviceKind::sim);
    std::string why_not;
    for (const DeviceKind kind :
         {DeviceKind::hip, DeviceKind::cuda, DeviceKind::host, DeviceKind::sim}) {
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
  bool is_endless() const { return file_ != nullptr && file_->is_endless; }

  bool may_suit(DeviceKind kind) const {
    const Vendor vendor = vendor_of(kind);
    if (!case_.arch.empty()) return Target{case_.arch}.vendor() == vendor;
    return std::ranges::count(targets_, vendor, &Target::vendor) > 0;
  }

  std::unique_ptr<Device> open(DeviceKind kind) const {
    if (kind != DeviceKind::sim && is_endless()) {
      throw Unsupported("an endless kernel can take a GPU down, so {} runs only on sim",
                        binary_name_);
    }
    if (!may_suit(kind)) refuse("--device " + name_of(kind));
    const GpuRequest request{
        .index = case_.device.index.value_or(0),
        .wants_guards = case_.placement != Placement::plain,
        .streams = case_.is_serialised() ? 0 : static_cast<int>(case_.streams)};
    std::unique_ptr<Device> device;
    if (kind == DeviceKind::hip) device = open_hip(request);
    if (kind == DeviceKind::cuda) device = open_cuda(request);
    if (kind == DeviceKind::host) device = open_host();
    if (kind == DeviceKind::sim) device = open_sim(simulated_arch_);
    const DeviceInfo& info = device->info();
    if (!case_.arch.empty() && case_.arch != info.chip.arch) {
      throw ToolError("--arch is {}, and {} is {}", case_.arch, info.identity.name, info.chip.arch);
    }
    if (!any_runs_on(targets_, info.chip.arch))
      refuse(fmt::format("{} ({})", info.identity.name, info.chip.arch));
    return device;
  }

  [[noreturn]] void refuse(const std::string& what) const {
    const bool lacks_nvcc = file_ != nullptr && file_->is_bundled &&
                            std::ranges::count(targets_, Vendor::nvidia, &Target::vendor) == 0;
    throw ToolError("{} is built for {}, which does not suit {}{}", binary_name_, to_text(targets_),
                    what, lacks_nvcc ? "; this pa-repro was built without nvcc" : "");
  }

  const Case& case_;
  std::vector<Target> targets_;
  std::string simulated_arch_;
  std::string binary_name_;
  const KernelFile* file_;
};

}  // namespace

std::unique_ptr<Device> open_device(const Case& c, Source& source) {
  return DeviceFinder(c, source).find();
}

}  // namespace pa
