// A call's buffers while they are on the device: it puts them there, brings the outputs back, and
// finds what the kernel changed that it should not have.
#pragma once

#include <map>

#include "repro/device/extent.hpp"
#include "repro/device/placement.hpp"

namespace pa {

class DeviceTensors {
 public:
  DeviceTensors(Device& device, std::unique_ptr<Placer> placer)
      : device_(device), placer_(std::move(placer)) {}

  /// Places these tensors for one call, and uploads what the device lacks.
  void place(const Tensors& tensors);
  /// Uploads what the host has changed in them since.
  void upload_changes();
  /// What the host has in the output buffers, by name.
  using Outputs = std::map<std::string, Bytes>;
  Outputs outputs() const;
  /// Puts these back and uploads the writable buffers again, so that the call can be repeated.
  void reset(const Outputs& outputs);
  void fetch_outputs();

  /// The first changed byte of an input, or of the canaries around any buffer.
  std::optional<Failure> find_clobbered();

  uint64_t address_of(const Tensor& tensor) const;
  std::vector<Extent> extents() const;
  std::map<std::string, int64_t> blind_spots() const;

 private:
  struct Placed {
    std::shared_ptr<Buffer> buffer;
    Site site;
  };
  /// Mapped bytes beside a buffer, all of one value.
  struct Canary {
    Block range;
    std::byte value;
  };

  void upload(const Placed& placed, bool is_new);
  std::vector<ByteRange> transfers(std::vector<ByteRange> ranges) const;
  void lay_canaries();
  std::optional<uint64_t> first_difference(uint64_t address, ByteView expected);

  Device& device_;
  std::unique_ptr<Placer> placer_;
  std::map<std::string, Placed> placed_;
  std::vector<Canary> canaries_;
};

}  // namespace pa
