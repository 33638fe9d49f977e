#include "repro/attention/dump.hpp"

#include <filesystem>

#include "repro/attention/tensor_table.hpp"

namespace pa {

namespace fs = std::filesystem;

namespace {

std::string npy_path(const std::string& folder, const std::string& name) {
  return fmt::format("{}/{}.npy", folder, name);
}

}  // namespace

Dump::Dump(std::string folder) : folder_(std::move(folder)) {
  std::error_code error;
  if (!fs::is_directory(folder_, error)) throw UsageError("--load {}: no such folder", folder_);
  for (const auto& [name, path] : input_files_in(folder_)) {
    try {
      arrays_.emplace(name, parse_npy(files_.emplace_back(Mapping::of_file(path)).bytes()));
    } catch (const Error& damage) {
      refuse(name, damage.what());
    }
  }
}

void Dump::refuse(const std::string& name, std::string_view why) const {
  throw UsageError("--load: {}: {}", npy_path(folder_, name), why);
}

const NpyArray& Dump::array(const std::string& name) const {
  if (!has(name)) refuse(name, "it is missing");
  return arrays_.at(name);
}

ByteView Dump::data(const std::string& name, Element type, const Dims& shape) const {
  const NpyArray& found = array(name);
  const int64_t element_bytes = size_of(type);
  if (type == Element::fp32 && found.kind != 'f') refuse(name, "it should hold float32");
  // Scales are often saved with a last dimension of 1, or as a scalar.
  const auto squeezed = [](Dims dims) {
    std::erase(dims, 1);
    return dims;
  };
  if (squeezed(found.shape) != squeezed(shape)) {
    refuse(name, fmt::format("its shape is {}, and the other files and the layout call for {}",
                             shape_text(found.shape), shape_text(shape)));
  }
  if (found.element_bytes != element_bytes) {
    refuse(name,
           fmt::format("its elements have {} bytes, not {}", found.element_bytes, element_bytes));
  }
  return found.data;
}

std::vector<int64_t> Dump::integers(const std::string& name, size_t rank) const {
  const NpyArray& found = array(name);
  if (found.shape.size() != rank) refuse(name, fmt::format("it should have {} dimensions", rank));
  if (found.kind == 'f' || found.element_bytes == 2) refuse(name, "it should hold int32 or int64");
  std::vector<int64_t> values(element_count(found.shape));
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t at = i * found.element_bytes;
    if (found.element_bytes == 8) values[i] = read_at<int64_t>(found.data, at);
    if (found.element_bytes == 4) values[i] = read_at<int32_t>(found.data, at);
    if (found.element_bytes == 1) values[i] = read_at<uint8_t>(found.data, at);
    if (values[i] < INT32_MIN || values[i] > INT32_MAX)
      refuse(name, "a value needs more than 32 bits");
  }
  return values;
}

std::vector<float> Dump::per_head(const std::string& name, int64_t heads) const {
  if (!has(name)) return {};
  std::vector<float> values(heads);
  decode(Element::fp32, data(name, Element::fp32, {heads}).data(), values);
  return values;
}

void Dump::fill(KvCache& cache) const {
  for (const auto& [name, tensor] : cache.stored_tensors())
    cache.adopt(name, data(name, tensor.type(), tensor.shape));
}

void Dump::fill(Call& call) const {
  const Problem& problem = call.problem;
  const auto table = block_table();
  for (size_t i = 0; i < call.sequences.size(); ++i) {
    Sequence& sequence = call.sequences[i];
    const int64_t* row = &table[i * problem.table_width];
    sequence.pages.assign(row, row + ceil_div(sequence.ctx, problem.block_size));
    for (const int64_t page : sequence.pages) {
      if (page >= 0 && page < problem.pool.pages()) continue;
      refuse("block_table",
             fmt::format("sequence {} uses page {}, and K has {}", i, page, problem.pool.pages()));
    }
  }
  call.slopes = per_head("alibi_slopes", problem.num_q_heads);
  call.sinks = per_head("sinks", problem.num_q_heads);

  for (const char* name : {"q_scale", "q_rope"}) {
    if (!call.tensors.contains(name)) continue;
    const Tensor& tensor = call.tensors.at(name);
    std::ranges::copy(data(name, tensor.type(), tensor.shape), tensor.at(0));
  }
  const Tensor& q = call.tensors.at("Q");
  const auto row_bytes =
      static_cast<size_t>(problem.num_q_heads * problem.head_size * size_of(q.type()));
  for (int64_t token = 0; token < q.shape[0]; ++token) {
    std::ranges::copy(slice(array("Q").data, token * row_bytes, row_bytes),
                      q.at(token * q.strides[0]));
  }
}

std::vector<InputFile> input_files_in(const std::string& folder) {
  std::vector<InputFile> files;
  for (const std::string& name : tensor_names()) {
    const std::string path = npy_path(folder, name);
    if (std::error_code error; !is_output(name) && fs::exists(path, error))
      files.push_back({name, path});
  }
  return files;
}

std::string reference_name(const std::string& output) {
  return output == "O" ? "reference" : "reference_" + output;
}

void write_dump(const std::string& folder, const Tensors& tensors) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw ToolError("--dump: cannot create {}: {}", folder, error.message());
  for (const auto& [name, tensor] : tensors) {
    if (tensor.buffer->background != std::byte{0} && tensor.buffer->bytes().size() > 4 * GiB) {
      throw ToolError(
          "--dump: {} is over 4 GiB, and with --poison unused-pages all of it would be written",
          name);
    }
  }
  // A file from an earlier dump, such as its sinks, would change what this one means.
  for (const std::string& name : tensor_names()) {
    fs::remove(npy_path(folder, name), error);
    if (is_output(name)) fs::remove(npy_path(folder, reference_name(name)), error);
  }
  for (const auto& [name, tensor] : tensors) write_npy(npy_path(folder, name), tensor);
}

}  // namespace pa
