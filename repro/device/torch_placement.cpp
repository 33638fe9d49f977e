// The torch placement: the allocations of AITER's op_tests/repros/pa_asm_fp8_repeat_call.py,
// replayed through the allocator's model, with unmapped memory after each segment.
#include <algorithm>
#include <array>
#include <map>

#include "repro/device/placement.hpp"
#include "repro/device/torch_allocator.hpp"

namespace pa {
namespace {

/// The script's order. Tensors that it does not have come last.
constexpr std::array script_order{"k_scale", "v_scale",      "K",           "V", "KV", "qo_indptr",
                                  "Q",       "context_lens", "block_table", "O"};

class TorchPlacer : public Placer {
 public:
  explicit TorchPlacer(Device& device) : device_(device) {}

  std::vector<Site> place(const std::vector<Buffer*>& buffers, size_t /*slot*/) override {
    auto in_order = buffers;
    std::ranges::sort(in_order, {}, [](const Buffer* buffer) {
      return std::pair(std::ranges::find(script_order, buffer->name), buffer->name);
    });
    // The script keeps every call's tensors alive, so nothing of theirs is freed.
    for (const Buffer* buffer : in_order) {
      if (buffer->role == Buffer::Role::pool && latest_.contains(buffer->name)) continue;
      const uint64_t size = buffer->bytes().size();
      latest_[buffer->name] =
          site_of(buffer->name.ends_with("_scale") ? quantise(size) : model_.allocate(size));
    }
    std::vector<Site> sites;
    sites.reserve(buffers.size());
    for (const Buffer* buffer : buffers) sites.push_back(latest_.at(buffer->name));
    return sites;
  }

 private:
  /// Quantising takes, for each scale, a float maximum, its int64 index, the scale and a bool.
  TorchAllocator::Spot quantise(uint64_t scale_bytes) {
    const auto maxima = model_.allocate(scale_bytes);
    const auto indices = model_.allocate(2 * scale_bytes);
    const auto scales = model_.allocate(scale_bytes);
    model_.free(model_.allocate(scale_bytes / sizeof(float)));
    model_.free(maxima);
    model_.free(indices);
    return scales;
  }

  Site site_of(TorchAllocator::Spot spot) {
    const auto [entry, is_new] = segments_.try_emplace(spot.segment);
    Block& block = entry->second;
    if (is_new) {
      const uint64_t size = model_.segment_size(spot.segment);
      const Block whole =
          device_.isolate({"a segment", round_up(size, device_.guards().granularity)}, usual_phase);
      block = {whole.end() - size, size};
      device_.fill(block.address, block.size, std::byte{0});
    }
    return {block.address + spot.offset, block};
  }

  Device& device_;
  TorchAllocator model_;
  std::map<size_t, Block> segments_;
  std::map<std::string, Site> latest_;
};

}  // namespace

std::unique_ptr<Placer> make_torch_placer(Device& device) {
  return std::make_unique<TorchPlacer>(device);
}

}  // namespace pa
