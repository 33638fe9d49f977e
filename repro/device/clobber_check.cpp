#include "repro/device/clobber_check.hpp"

#include <algorithm>

namespace pa {
namespace {

/// One workgroup takes the digest of this much.
constexpr uint64_t piece_bytes = 64 * KiB;

std::vector<ExpectedBytes> in_pieces(const std::vector<ExpectedBytes>& all) {
  std::vector<ExpectedBytes> pieces;
  for (const ExpectedBytes& whole : all) {
    for (uint64_t at = 0; at < whole.range.size; at += piece_bytes) {
      ExpectedBytes& piece = pieces.emplace_back(whole);
      piece.range = {whole.range.address + at, std::min(piece_bytes, whole.range.size - at)};
      piece.offset += at;
    }
  }
  return pieces;
}

ByteRange part_of_buffer(const ExpectedBytes& expected) {
  return {expected.offset, expected.range.size};
}

uint64_t digest_on_host(const ExpectedBytes& piece) {
  const Buffer& buffer = *piece.buffer;
  if (!buffer.digests.empty()) return buffer.digests[piece.offset / piece_bytes];
  return digest_of(buffer.bytes(part_of_buffer(piece)));
}

}  // namespace

void take_digests_ahead(const Tensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    Buffer& buffer = *tensor.buffer;
    if (buffer.role == Buffer::Role::pool || !buffer.pointers.empty()) continue;
    buffer.digests.clear();
    for (const ExpectedBytes& piece : in_pieces({{.range = {0, buffer.bytes().size()}}}))
      buffer.digests.push_back(digest_of(buffer.bytes(part_of_buffer(piece))));
  }
}

void ClobberCheck::start(const std::vector<ExpectedBytes>& expected) {
  if (service_ == nullptr) {
    expected_ = expected;
    for (const ExpectedBytes& each : expected_) {
      if (each.is_new && device_.info().identity.is_gpu()) confirm(each);
    }
    return;
  }
  expected_ = in_pieces(expected);
  digests_before_ = digests();
  // A canary that did not arrive does no harm here, since only a change of its digest counts.
  for (size_t i = 0; i < expected_.size(); ++i) {
    const ExpectedBytes& each = expected_[i];
    if (!each.is_new || each.buffer == nullptr) continue;
    if (digest_on_host(each) == digests_before_[i]) continue;
    confirm(each);
    throw ToolError("the device's digest of {} is wrong; try --host-inputs", each.buffer->name);
  }
}

std::optional<uint64_t> ClobberCheck::first_change() {
  const std::vector<uint64_t> digests_after = service_ != nullptr ? digests() : digests_before_;
  for (size_t i = 0; i < expected_.size(); ++i) {
    const ExpectedBytes& each = expected_[i];
    if (each.buffer != nullptr && each.buffer->is_writable()) continue;
    if (service_ != nullptr && digests_after[i] == digests_before_[i]) continue;
    if (const std::optional<uint64_t> address = first_difference(each)) return address;
  }
  return std::nullopt;
}

void ClobberCheck::confirm(const ExpectedBytes& expected) {
  const std::optional<uint64_t> address = first_difference(expected);
  if (!address) return;
  if (expected.buffer == nullptr)
    throw ToolError("a fill of the device's memory at {:#x} did not arrive", *address);
  const uint64_t byte = expected.offset + (*address - expected.range.address);
  if (expected.buffer->is_made_on_device) {
    throw ToolError("the device made byte {} of {} unlike the host; try --host-inputs", byte,
                    expected.buffer->name);
  }
  throw ToolError("the upload of {} did not arrive: byte {} differs before the launch",
                  expected.buffer->name, byte);
}

std::vector<uint64_t> ClobberCheck::digests() {
  std::vector<Block> ranges;
  ranges.reserve(expected_.size());
  for (const ExpectedBytes& each : expected_) ranges.push_back(each.range);
  return service_->digests(ranges);
}

std::optional<uint64_t> ClobberCheck::first_difference(const ExpectedBytes& expected) {
  const Buffer* buffer = expected.buffer;
  if (buffer != nullptr && buffer->is_made_on_device)
    cache_.make_on_host(*buffer, part_of_buffer(expected));
  const Bytes canary(buffer == nullptr ? expected.range.size : 0, expected.canary);
  const ByteView bytes =
      buffer == nullptr ? ByteView(canary) : buffer->bytes(part_of_buffer(expected));
  for (uint64_t done = 0; done < bytes.size();) {
    const uint64_t address = expected.range.address + done;
    const ByteView part = device_.peek(address, bytes.size() - done);
    if (std::memcmp(part.data(), &bytes[done], part.size()) != 0)
      return address + (std::ranges::mismatch(part, bytes.subspan(done)).in1 - part.begin());
    done += part.size();
  }
  return std::nullopt;
}

}  // namespace pa
