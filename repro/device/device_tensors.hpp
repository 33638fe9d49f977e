// The buffers of a call, or of several that run together, while they are on the device: it puts
// them there, brings the outputs back, and finds what a kernel changed that it should not have.
#pragma once

#include <map>
#include <set>

#include "repro/device/canaries.hpp"
#include "repro/device/clobber_check.hpp"
#include "repro/device/extent.hpp"

namespace pa {

/// Keeps references to the device, the cache and `service`, which may be null unless the device
/// makes the pool.
class DeviceTensors {
 public:
  DeviceTensors(Device& device, std::unique_ptr<Placer> placer, KvCache& cache,
                ServiceKernels* service)
      : device_(device),
        placer_(std::move(placer)),
        cache_(cache),
        service_(service),
        clobber_check_(device, cache, service) {}

  /// Places the tensors of each of these calls, and gives the device what it lacks.
  void place(const std::vector<const Tensors*>& calls);
  /// Gives it what has changed in them since.
  void upload_changes();
  /// For one call: what the host has in the output buffers, by name.
  using Outputs = std::map<std::string, Bytes>;
  Outputs outputs() const;
  /// Puts these back and uploads the writable buffers again, so that the call can be repeated.
  void reset(const Outputs& outputs);
  void fetch_outputs();

  /// Comes before a launch that is checked. Throws ToolError when an upload did not arrive.
  void start_clobber_check();
  /// The first changed byte of an input, or of the canaries around any buffer.
  std::optional<Failure> find_clobbered();
  /// Where the device makes the pool, throws ToolError unless these pages are as the host's would
  /// be.
  void confirm_pages(std::span<const int64_t> pages);

  uint64_t address_of(const Tensor& tensor) const;
  std::vector<Extent> extents() const;
  std::map<std::string, int64_t> blind_spots() const;

 private:
  void add(const Tensors& tensors, size_t slot);
  void make_pages();
  std::vector<ByteRange> transfers(std::vector<ByteRange> ranges) const;

  Device& device_;
  std::unique_ptr<Placer> placer_;
  KvCache& cache_;
  ServiceKernels* service_;
  ClobberCheck clobber_check_;

  std::vector<PlacedBuffer> placed_;  ///< By call, and then by name.
  std::map<const Buffer*, uint64_t> addresses_;
  std::set<const Buffer*> started_pools_;  ///< They have been given their background.
  std::set<const Buffer*> just_sent_;      ///< Since the last start_clobber_check().
  std::vector<Canary> canaries_;
  bool are_canaries_new_ = false;
  bool has_made_pages_ = false;
};

}  // namespace pa
