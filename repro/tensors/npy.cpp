#include "repro/tensors/npy.hpp"

#include <algorithm>

#include <fcntl.h>
#include <unistd.h>

#include "support/numbers.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view value_after(std::string_view header, std::string_view key) {
  const size_t at = header.find(key);
  const size_t colon = at == std::string_view::npos ? at : header.find(':', at);
  if (colon == std::string_view::npos) throw UsageError("its header has no '{}'", key);
  return trim(header.substr(colon + 1));
}

std::string type_code(Element type) {
  char kind = 'u';
  if (type == Element::fp16 || type == Element::fp32) kind = 'f';
  if (holds_integers(type)) kind = 'i';
  return fmt::format("{}{}{}", size_of(type) == 1 ? '|' : '<', kind, size_of(type));
}

std::string header_of(const Tensor& tensor) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}",
                                 type_code(tensor.type()), shape_text(tensor.shape));
  const size_t lead = magic.size() + 4;
  text.resize(round_up<size_t>(lead + text.size() + 1, 64) - lead - 1, ' ');
  text += '\n';
  return fmt::format("{}\x01{}{}{}{}", magic, '\0', static_cast<char>(text.size() & 0xff),
                     static_cast<char>(text.size() >> 8), text);
}

NpyArray parse(ByteView file) {
  if (!text_of(file).starts_with(magic)) throw UsageError("it is not a .npy file");
  const bool wide = read_at<uint8_t>(file, magic.size()) > 1;
  const uint64_t start = magic.size() + (wide ? 6 : 4);
  const uint64_t length = wide ? read_at<uint32_t>(file, 8) : read_at<uint16_t>(file, 8);
  const std::string_view header = text_of(slice(file, start, length));

  const std::string_view type = value_after(header, "descr");
  if (type.size() < 5 || std::string_view("fiubV").find(type[2]) == std::string_view::npos ||
      std::string_view("1248").find(type[3]) == std::string_view::npos || type[4] != type[0]) {
    throw UsageError("its elements are of type {:.12}, not plain numbers", type);
  }
  if (type[1] == '>') throw UsageError("it is big-endian; save it little-endian");
  if (!value_after(header, "fortran_order").starts_with("False")) {
    throw UsageError("it is in Fortran order; save numpy.ascontiguousarray() of it");
  }
  NpyArray array{type[2], type[3] - '0', {}, {}};
  const std::string_view shape = value_after(header, "shape");
  for (const std::string& size : split(shape.substr(0, shape.find(')')), "(,")) {
    array.shape.push_back(parse_integer(size));
    if (array.shape.back() < 0) throw UsageError("its shape is negative");
  }
  array.data = slice(file, start + length, element_count(array.shape) * array.element_bytes);
  return array;
}

}  // namespace

NpyArray parse_npy(ByteView file) {
  try {
    return parse(file);
  } catch (const ToolError& error) {
    throw UsageError("{}", error.what());
  }
}

void write_npy(const std::string& path, const Tensor& tensor) {
  const std::string what = "cannot write " + path;
  const Fd file(checked(
      what, [&] { return open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666); }));
  const std::string header = header_of(tensor);
  write_all(file.get(), header, what);

  // Only the first dimension of a tensor here can have gaps.
  const Buffer& buffer = *tensor.buffer;
  const int64_t size = size_of(tensor.type());
  const int64_t rows = tensor.shape[0];
  const int64_t row_bytes = element_count({tensor.shape.begin() + 1, tensor.shape.end()}) * size;
  const int64_t stride = std::max(tensor.strides[0] * size, row_bytes);
  const std::vector<ByteRange> all{{0, buffer.bytes().size()}};
  for (const ByteRange& range : buffer.background == std::byte{0} ? buffer.used : all) {
    if (row_bytes == 0) break;
    const int64_t end = std::min(rows, ceil_div(static_cast<int64_t>(range.end()), stride));
    const int64_t first = static_cast<int64_t>(range.offset) / stride;
    const int64_t step = stride == row_bytes ? end - first : 1;
    for (int64_t row = first; row < end; row += step) {
      checked(what,
              [&] { return lseek(file.get(), std::ssize(header) + row * row_bytes, SEEK_SET); });
      write_all(file.get(),
                text_of({tensor.at(0) + row * stride, static_cast<size_t>(step * row_bytes)}),
                what);
    }
  }
  checked(what, [&] { return ftruncate(file.get(), std::ssize(header) + rows * row_bytes); });
}

std::string shape_text(const Dims& shape) {
  const auto sizes = texts_of(shape, [](int64_t size) { return std::to_string(size); });
  return fmt::format("({}{})", join(sizes, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace pa
