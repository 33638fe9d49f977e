#include "repro/tensors/tensor.hpp"

#include <algorithm>

#include "support/bytes.hpp"

namespace pa {
namespace {

/// NaN in bf16 and fp16, and twice over in fp32.
constexpr uint16_t unwritten_mark = 0x7fa5;

}  // namespace

int64_t element_count(const Dims& dims) {
  constexpr int64_t most = int64_t{1} << 44;
  int64_t count = 1;
  for (const int64_t size : dims) {
    if (__builtin_mul_overflow(count, size, &count) || count > most) {
      throw ToolError("the case is larger than memory: one tensor has more than 2^44 elements");
    }
  }
  return count;
}

TensorSpec dense(Element type, Dims shape) {
  Dims strides(shape.size(), 1);
  for (size_t i = shape.size(); i-- > 1;) strides[i - 1] = element_count({strides[i], shape[i]});
  return {type, std::move(shape), std::move(strides)};
}

Tensor make_tensor(const std::string& name, Buffer::Role role, const TensorSpec& spec) {
  int64_t elements = 0;
  if (element_count(spec.shape) > 0) {
    elements = 1;
    for (size_t i = 0; i < spec.shape.size(); ++i) {
      elements += element_count({spec.shape[i] - 1, spec.strides[i]});
    }
  }
  const auto size = static_cast<uint64_t>(elements * size_of(spec.type));
  auto buffer = std::make_shared<Buffer>(Buffer{name, spec.type, role});
  if (role != Buffer::Role::pool && size <= 16 * MiB) {
    buffer->on_heap.resize(size);
  } else {
    buffer->mapped = Mapping(size);
  }
  if (role != Buffer::Role::pool) {
    buffer->used = {{0, size}};
    buffer->changed = buffer->used;
    if (size <= 64 * MiB) prefault(buffer->mapped.bytes());
  }
  return {std::move(buffer), spec.shape, spec.strides};
}

void set_indices(const Tensor& tensor, std::span<const int64_t> values) {
  if (tensor.type() == Element::int64) {
    std::ranges::copy(values, reinterpret_cast<int64_t*>(tensor.at(0)));
  } else {
    std::ranges::transform(values, reinterpret_cast<int32_t*>(tensor.at(0)),
                           [](int64_t value) { return static_cast<int32_t>(value); });
  }
}

std::vector<ByteRange> coalesce(std::vector<ByteRange> ranges, uint64_t gap) {
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> joined;
  for (const ByteRange& range : ranges) {
    if (joined.empty() || range.offset > joined.back().end() + gap) {
      joined.push_back(range);
    } else {
      joined.back().size = std::max(joined.back().end(), range.end()) - joined.back().offset;
    }
  }
  return joined;
}

void mark_unwritten(const Tensor& output) {
  const auto bytes = output.buffer->bytes();
  std::fill_n(reinterpret_cast<uint16_t*>(bytes.data()), bytes.size() / 2, unwritten_mark);
}

bool is_unwritten(Element type, const std::byte* element) {
  const auto* halves = reinterpret_cast<const uint16_t*>(element);
  return halves[0] == unwritten_mark && (size_of(type) == 2 || halves[1] == unwritten_mark);
}

}  // namespace pa
