// Tensors on the host. A Buffer is one allocation on the device, and a Tensor is a view of one.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "repro/tensors/element.hpp"
#include "support/mapping.hpp"

namespace pa {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t end() const { return offset + size; }
};

struct Buffer {
  enum class Role {
    input,    ///< Made anew for each call. The kernel must leave it alone.
    pool,     ///< An input that stays from call to call, and is mostly `background`.
    output,   ///< The kernel writes it, and the host reads it back.
    scratch,  ///< The kernel's own.
  };

  std::string name;
  Element type;
  Role role;
  /// One of these holds it. The heap is for a call's small buffers, since it reuses their memory.
  Mapping mapped{0};
  mutable std::vector<std::byte> on_heap;

  std::byte background{};
  bool is_made_on_device = false;     ///< Then the host has only `background`. See KvCache.
  std::vector<ByteRange> used;        ///< All that may differ from `background`, in order.
  std::vector<ByteRange> changed;     ///< What the device has yet to be given.
  std::vector<uint64_t> digests;      ///< Empty, or those of its pieces. See clobber_check.hpp.
  std::vector<std::string> pointers;  ///< Tensors whose device addresses are its content.

  std::span<std::byte> bytes() const { return on_heap.empty() ? mapped.bytes() : on_heap; }
  std::span<std::byte> bytes(ByteRange range) const {
    return bytes().subspan(range.offset, range.size);
  }
  bool is_writable() const { return role == Role::output || role == Role::scratch; }
};

using Dims = std::vector<int64_t>;

/// A tensor's type and extent, without its memory.
struct TensorSpec {
  Element type;
  Dims shape;
  Dims strides;  ///< In elements.
};

using TensorSpecs = std::map<std::string, TensorSpec>;

struct Tensor {
  std::shared_ptr<Buffer> buffer;
  Dims shape;
  Dims strides;        ///< In elements.
  int64_t offset = 0;  ///< In elements, from the start of the buffer.

  Element type() const { return buffer->type; }
  /// The element that is `index` elements after the tensor's first.
  std::byte* at(int64_t index) const {
    return buffer->bytes().data() + (offset + index) * size_of(type());
  }
};

using Tensors = std::map<std::string, Tensor>;

/// The product of `dims`. Throws ToolError when no machine could hold that many elements.
int64_t element_count(const Dims& dims);

/// With no gaps between its elements. Throws as element_count() does.
TensorSpec dense(Element type, Dims shape);

/// All zeros. The buffer ends with the last element.
Tensor make_tensor(const std::string& name, Buffer::Role role, const TensorSpec& spec);

/// Stores `values` in a dense tensor of int32 or int64.
void set_indices(const Tensor& tensor, std::span<const int64_t> values);

/// The same ranges in order, joined across gaps of up to `gap` bytes.
std::vector<ByteRange> coalesce(std::vector<ByteRange> ranges, uint64_t gap = 0);

/// Fills an output with a NaN that arithmetic does not produce, to tell unwritten elements.
void mark_unwritten(const Tensor& output);
bool is_unwritten(Element type, const std::byte* element);

}  // namespace pa
