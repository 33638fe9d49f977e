#include "repro/device/device_tensors.hpp"

#include <algorithm>

namespace pa {

void DeviceTensors::place(const std::vector<const Tensors*>& calls) {
  placed_.clear();
  addresses_.clear();
  just_sent_.clear();
  for (size_t slot = 0; slot < calls.size(); ++slot) add(*calls[slot], slot);
  upload_changes();

  // A canary that a call had changed would have ended the run, so those in place are still good.
  const std::vector<Canary> earlier = std::exchange(canaries_, canaries_around(placed_));
  are_canaries_new_ = canaries_ != earlier;
  if (!are_canaries_new_) return;
  for (const Canary& canary : canaries_)
    device_.fill(canary.range.address, canary.range.size, canary.value);
}

void DeviceTensors::add(const Tensors& tensors, size_t slot) {
  std::map<std::string, std::shared_ptr<Buffer>> by_name;
  for (const auto& [name, tensor] : tensors) by_name[tensor.buffer->name] = tensor.buffer;
  std::vector<Buffer*> buffers;
  buffers.reserve(by_name.size());
  for (const auto& [name, buffer] : by_name) buffers.push_back(buffer.get());
  const std::vector<Site> sites = placer_->place(buffers, slot);
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (addresses_.emplace(buffers[i], sites[i].address).second)
      placed_.push_back({by_name.at(buffers[i]->name), sites[i]});
  }

  for (const Buffer* buffer : buffers) {
    auto* table = reinterpret_cast<uint64_t*>(buffer->bytes().data());
    for (const std::string& target : buffer->pointers)
      *table++ = tensors.contains(target) ? address_of(tensors.at(target)) : 0;
    if (buffer->role == Buffer::Role::pool && started_pools_.insert(buffer).second)
      device_.fill(addresses_.at(buffer), buffer->bytes().size(), buffer->background);
  }
}

void DeviceTensors::upload_changes() {
  for (const auto& [buffer, site] : placed_) {
    if (!buffer->changed.empty()) just_sent_.insert(buffer.get());
    for (const ByteRange& range : transfers(std::exchange(buffer->changed, {})))
      device_.upload(site.address + range.offset, buffer->bytes(range));
  }
  make_pages();
}

void DeviceTensors::make_pages() {
  const PageUse pages = cache_.take_pages_to_make();
  if (pages.empty()) return;
  const auto start_of = [&](const Tensor& tensor) { return pointer_to(address_of(tensor)); };
  const std::span<const KvRecipe> recipes = cache_.recipes();
  service_->make_pages(recipes[0], cache_.store(Side::k, start_of), pages);
  if (recipes.size() > 1) service_->make_pages(recipes[1], cache_.store(Side::v, start_of), pages);
  if (!std::exchange(has_made_pages_, true))
    confirm_pages(std::array<int64_t, 2>{pages.front().page, pages.back().page});
}

std::vector<ByteRange> DeviceTensors::transfers(std::vector<ByteRange> ranges) const {
  return coalesce(std::move(ranges), device_.info().transfer_gap);
}

DeviceTensors::Outputs DeviceTensors::outputs() const {
  Outputs all;
  for (const auto& [buffer, site] : placed_) {
    const auto bytes = buffer->bytes();
    if (buffer->role == Buffer::Role::output) all[buffer->name].assign(bytes.begin(), bytes.end());
  }
  return all;
}

void DeviceTensors::reset(const Outputs& outputs) {
  for (const auto& [buffer, site] : placed_) {
    if (!buffer->is_writable()) continue;
    if (const auto found = outputs.find(buffer->name); found != outputs.end())
      std::ranges::copy(found->second, buffer->bytes().begin());
    buffer->changed = buffer->used;
  }
  upload_changes();
}

void DeviceTensors::fetch_outputs() {
  for (const auto& [buffer, site] : placed_) {
    if (buffer->role == Buffer::Role::output) download(device_, site.address, buffer->bytes());
  }
}

void DeviceTensors::start_clobber_check() {
  std::vector<ExpectedBytes> expected;
  expected.reserve(canaries_.size() + placed_.size());
  for (const Canary& canary : canaries_)
    expected.push_back(
        {.range = canary.range, .canary = canary.value, .is_new = are_canaries_new_});
  for (const auto& [buffer, site] : placed_) {
    for (const ByteRange& range : transfers(buffer->used)) {
      expected.push_back({.range = {site.address + range.offset, range.size},
                          .buffer = buffer.get(),
                          .offset = range.offset,
                          .is_new = just_sent_.contains(buffer.get())});
    }
  }
  are_canaries_new_ = false;
  just_sent_.clear();
  clobber_check_.start(expected);
}

std::optional<Failure> DeviceTensors::find_clobbered() {
  const std::optional<uint64_t> changed = clobber_check_.first_change();
  if (!changed) return std::nullopt;
  return Failure{.verdict = Verdict::wrong,
                 .fault = Fault{.kind = Fault::Kind::clobbered, .access = Fault::Access::write},
                 .mismatch = Mismatch{.kind = Mismatch::Kind::clobbered},
                 .address = changed};
}

void DeviceTensors::confirm_pages(std::span<const int64_t> pages) {
  for (const auto& [name, tensor] : cache_.stored_tensors()) {
    const Buffer* buffer = tensor.buffer.get();
    if (!buffer->is_made_on_device) continue;
    for (const int64_t page : pages) {
      const ByteRange range = page_range(tensor, page);
      clobber_check_.confirm(
          {{addresses_.at(buffer) + range.offset, range.size}, buffer, range.offset});
    }
  }
}

uint64_t DeviceTensors::address_of(const Tensor& tensor) const {
  return addresses_.at(tensor.buffer.get()) + tensor.offset * size_of(tensor.type());
}

std::vector<Extent> DeviceTensors::extents() const {
  std::vector<Extent> result;
  result.reserve(placed_.size());
  for (const PlacedBuffer& placed : placed_)
    result.push_back({placed.buffer->name, placed.range()});
  return result;
}

std::map<std::string, int64_t> DeviceTensors::blind_spots() const {
  std::map<std::string, int64_t> spots;
  for (const auto& [buffer, site] : placed_) {
    if (site.blind_spot > 0) spots[buffer->name] = static_cast<int64_t>(site.blind_spot);
  }
  return spots;
}

}  // namespace pa
