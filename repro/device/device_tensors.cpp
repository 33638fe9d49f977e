#include "repro/device/device_tensors.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace pa {
namespace {

constexpr uint64_t canary_bytes = 64 * KiB;

/// A small finite number in every float type, since a kernel may read it and discard it.
constexpr std::byte canary_value{0x3c};

}  // namespace

void DeviceTensors::place(const Tensors& tensors) {
  const auto earlier = std::exchange(placed_, {});
  for (const auto& [name, tensor] : tensors) placed_[tensor.buffer->name].buffer = tensor.buffer;
  std::vector<Buffer*> buffers;
  buffers.reserve(placed_.size());
  for (const auto& [name, placed] : placed_) buffers.push_back(placed.buffer.get());
  const auto sites = placer_->place(buffers, 0);
  for (size_t i = 0; i < buffers.size(); ++i) placed_.at(buffers[i]->name).site = sites[i];

  for (const auto& [name, placed] : placed_) {
    auto* table = reinterpret_cast<uint64_t*>(placed.buffer->bytes().data());
    for (const std::string& target : placed.buffer->pointers) {
      *table++ = tensors.contains(target) ? address_of(tensors.at(target)) : 0;
    }
    upload(placed, !earlier.contains(name));
  }
  // A canary that a call had changed would have ended the run, so those in place are still good.
  const auto is_in_place = [&](const auto& entry) {
    const auto before = earlier.find(entry.first);
    return before != earlier.end() && before->second.site.address == entry.second.site.address &&
           before->second.buffer->bytes().size() == entry.second.buffer->bytes().size();
  };
  if (!std::ranges::all_of(placed_, is_in_place) || placed_.size() != earlier.size())
    lay_canaries();
}

void DeviceTensors::upload_changes() {
  for (const auto& [name, placed] : placed_) upload(placed, false);
}

void DeviceTensors::upload(const Placed& placed, bool is_new) {
  Buffer& buffer = *placed.buffer;
  if (is_new && buffer.role == Buffer::Role::pool) {
    device_.fill(placed.site.address, buffer.bytes().size(), buffer.background);
  }
  for (const ByteRange& range : transfers(std::exchange(buffer.changed, {}))) {
    device_.upload(placed.site.address + range.offset, buffer.bytes(range));
  }
}

std::vector<ByteRange> DeviceTensors::transfers(std::vector<ByteRange> ranges) const {
  return coalesce(std::move(ranges), device_.info().transfer_gap);
}

void DeviceTensors::lay_canaries() {
  canaries_.clear();
  const auto all = extents();
  for (const auto& [name, placed] : placed_) {
    const Site& site = placed.site;
    const uint64_t end = site.address + placed.buffer->bytes().size();
    uint64_t low = site.address - std::min(canary_bytes, site.address - site.block.address);
    uint64_t high = end + std::min(canary_bytes, site.block.end() - end);
    for (const Extent& other : all) {
      if (other.name == name) continue;
      if (other.range.end() <= site.address) low = std::max(low, other.range.end());
      // Two neighbours share the gap between them, and the upper one lays its canary there.
      if (other.range.address >= end && other.range.address < high + canary_bytes &&
          other.range.address < site.block.end()) {
        high =
            std::max(end, other.range.address - std::min(canary_bytes, other.range.address - end));
      }
    }
    // Where room was left for it, reading past an index tensor must not turn into a wild address.
    const bool holds_indices =
        placed.buffer->type == Element::int32 || placed.buffer->type == Element::int64;
    const std::byte value = holds_indices && !site.is_tight ? std::byte{0} : canary_value;
    canaries_.push_back({{low, site.address - low}, value});
    canaries_.push_back({{end, high - end}, value});
  }
  std::erase_if(canaries_, [](const Canary& canary) { return canary.range.size == 0; });
  for (const Canary& canary : canaries_)
    device_.fill(canary.range.address, canary.range.size, canary.value);
}

DeviceTensors::Outputs DeviceTensors::outputs() const {
  Outputs all;
  for (const auto& [name, placed] : placed_) {
    const auto bytes = placed.buffer->bytes();
    if (placed.buffer->role == Buffer::Role::output) all[name].assign(bytes.begin(), bytes.end());
  }
  return all;
}

void DeviceTensors::reset(const Outputs& outputs) {
  for (const auto& [name, bytes] : outputs)
    std::ranges::copy(bytes, placed_.at(name).buffer->bytes().begin());
  for (const auto& [name, placed] : placed_) {
    if (placed.buffer->is_writable()) device_.upload(placed.site.address, placed.buffer->bytes());
  }
}

void DeviceTensors::fetch_outputs() {
  for (const auto& [name, placed] : placed_) {
    if (placed.buffer->role != Buffer::Role::output) continue;
    const auto bytes = placed.buffer->bytes();
    for (uint64_t done = 0; done < bytes.size();) {
      const ByteView part = device_.peek(placed.site.address + done, bytes.size() - done);
      std::ranges::copy(part, &bytes[done]);
      done += part.size();
    }
  }
}

std::optional<uint64_t> DeviceTensors::first_difference(uint64_t address, ByteView expected) {
  while (!expected.empty()) {
    const ByteView part = device_.peek(address, expected.size());
    if (std::memcmp(part.data(), expected.data(), part.size()) != 0) {
      return address + (std::ranges::mismatch(part, expected).in1 - part.begin());
    }
    address += part.size();
    expected = expected.subspan(part.size());
  }
  return std::nullopt;
}

std::optional<Failure> DeviceTensors::find_clobbered() {
  std::optional<uint64_t> changed;
  for (const Canary& canary : canaries_) {
    if (!changed)
      changed = first_difference(canary.range.address, Bytes(canary.range.size, canary.value));
  }
  for (const auto& [name, placed] : placed_) {
    if (placed.buffer->is_writable()) continue;
    for (const ByteRange& range : transfers(placed.buffer->used)) {
      if (!changed)
        changed = first_difference(placed.site.address + range.offset, placed.buffer->bytes(range));
    }
  }
  if (!changed) return std::nullopt;
  return Failure{.verdict = Verdict::wrong,
                 .fault = Fault{.kind = Fault::Kind::clobbered, .access = Fault::Access::write},
                 .mismatch = Mismatch{.kind = Mismatch::Kind::clobbered},
                 .address = changed};
}

uint64_t DeviceTensors::address_of(const Tensor& tensor) const {
  return placed_.at(tensor.buffer->name).site.address + tensor.offset * size_of(tensor.type());
}

std::vector<Extent> DeviceTensors::extents() const {
  std::vector<Extent> result;
  result.reserve(placed_.size());
  for (const auto& [name, placed] : placed_) {
    result.push_back({name, {placed.site.address, placed.buffer->bytes().size()}});
  }
  return result;
}

std::map<std::string, int64_t> DeviceTensors::blind_spots() const {
  std::map<std::string, int64_t> spots;
  for (const auto& [name, placed] : placed_) {
    if (placed.site.blind_spot > 0) spots[name] = static_cast<int64_t>(placed.site.blind_spot);
  }
  return spots;
}

}  // namespace pa
