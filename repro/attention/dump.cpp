#include "repro/attention/dump.hpp"

#include <array>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "repro/case/fields.hpp"
#include "repro/case/record.hpp"
#include "repro/case/spelling.hpp"
#include "support/files.hpp"

namespace pa {
namespace {

namespace fs = std::filesystem;

/// The fields that give the files their meaning and cannot be read from them.
constexpr std::array saved_fields{"kv-dtype", "kv-layout", "q-stride",
                                  "causal",   "window",    "soft-cap"};

/// NumPy's own types speak for themselves. Two raw bytes are bf16, and one is some fp8.
std::optional<DType> type_of(const NpyArray& array, DType asked) {
  if (array.element_bytes == 4 && array.kind == 'f') return DType::fp32;
  if (array.element_bytes == 2) return array.kind == 'f' ? DType::fp16 : DType::bf16;
  if (array.element_bytes != 1) return std::nullopt;
  if (array.kind == 'i') return DType::int8;
  return asked >= DType::int8 ? asked : DType::fp8;
}

}  // namespace

Dump::Dump(std::string folder) : folder_(std::move(folder)) {
  std::error_code error;
  if (!fs::is_directory(folder_, error)) throw UsageError("--load {}: no such folder", folder_);
  for (const std::string& name : tensor_names()) {
    const std::string path = fmt::format("{}/{}.npy", folder_, name);
    if (name == "O" || !fs::exists(path, error)) continue;
    try {
      arrays_.emplace(name, parse_npy(files_.emplace_back(Mapping::of_file(path)).bytes()));
    } catch (const Error& problem) {
      refuse(name, problem.what());
    }
  }
}

void Dump::refuse(const std::string& name, std::string_view problem) const {
  throw UsageError("--load: {}/{}.npy: {}", folder_, name, problem);
}

const NpyArray& Dump::array(const std::string& name) const {
  if (!has(name)) refuse(name, "it is missing");
  return arrays_.at(name);
}

ByteView Dump::data(const std::string& name, int64_t element_bytes, const Dims& shape) const {
  const NpyArray& found = array(name);
  // Scales are often saved with a last dimension of 1, or as a scalar.
  const auto squeezed = [](Dims dims) { return std::erase(dims, 1), dims; };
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
    values[i] = found.element_bytes == 8   ? read_at<int64_t>(found.data, at)
                : found.element_bytes == 4 ? read_at<int32_t>(found.data, at)
                                           : read_at<uint8_t>(found.data, at);
    if (values[i] < INT32_MIN || values[i] > INT32_MAX)
      refuse(name, "a value needs more than 32 bits");
  }
  return values;
}

std::vector<float> Dump::per_head(const std::string& name, int64_t heads) const {
  if (!has(name)) return {};
  if (array(name).kind != 'f') refuse(name, "it should hold float32");
  std::vector<float> values(heads);
  decode(Element::fp32, data(name, sizeof(float), {heads}).data(), values);
  return values;
}

void Dump::apply_saved_fields(Case& c) const {
  const std::string path = folder_ + "/case.json";
  if (!fs::exists(path)) return;
  try {
    const Case saved = case_from_json(Json::parse(read_text_file(path)));
    for (const char* name : saved_fields) {
      const Field& each = field(name);
      if (each.get(c) == each.get(Case())) each.set(c, each.get(saved));
    }
  } catch (const std::exception& error) {
    throw UsageError("--load: {}: {}", path, error.what());
  }
}

void Dump::describe_batch(Case& c) const {
  const NpyArray& q = array("Q");
  const auto type = type_of(q, DType::bf16);
  if (q.shape.size() != 3) refuse("Q", "its shape should be (tokens, heads, head size)");
  if (!type || q.element_bytes == 1)
    refuse("Q", "it should hold float32, float16, or bf16 as uint16");
  c.dtype = *type;
  field("num-q-heads").set(c, std::to_string(q.shape[1]));
  field("head-size").set(c, std::to_string(q.shape[2]));

  const auto lengths = integers("context_lens", 1);
  const auto count = std::ssize(lengths);
  if (count == 0) refuse("context_lens", "it is empty");
  std::vector<int64_t> starts;
  if (has("qo_indptr")) {
    starts = integers("qo_indptr", 1);
  } else {
    for (int64_t i = 0; i <= count; ++i) starts.push_back(i * (q.shape[0] / count));
  }
  if (std::ssize(starts) != count + 1 || starts[0] != 0 || starts.back() != q.shape[0] ||
      !std::ranges::is_sorted(starts)) {
    refuse("qo_indptr",
           fmt::format("it must rise from 0 to Q's {} tokens in {} steps", q.shape[0], count));
  }
  c.seq_lens.clear();
  c.pad_bs = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (lengths[i] < 0) refuse("context_lens", "a length is negative");
    c.seq_lens.push_back({starts[i + 1] - starts[i], lengths[i]});
  }
  if (!has("causal")) return;
  const auto causal = integers("causal", 1);
  if (std::ssize(causal) != count) refuse("causal", "it needs one value for each sequence");
  c.non_causal_seqs.clear();
  for (int64_t i = 0; i < count; ++i) {
    if (causal[i] == 0) c.non_causal_seqs.push_back(i);
  }
  const bool none = std::ssize(c.non_causal_seqs) == count;
  c.causal = none ? Causal::no : Causal::yes;
  if (none) c.non_causal_seqs.clear();
}

void Dump::describe_cache(Case& c) const {
  const Dims& k = array("K").shape;
  const auto type = type_of(array("K"), c.kv_dtype);
  if (!type || (k.size() != 4 && k.size() != 5)) refuse("K", "its type or shape is no cache's");
  if (type_of(array("V"), c.kv_dtype) != type) refuse("V", "its type differs from K's");
  c.kv_dtype = *type;
  if (k.size() == 5) {
    c.kv_layout = array("V").shape.size() == 5 ? KvLayout::aiter : KvLayout::vllm_v0;
  } else if (c.kv_layout != KvLayout::head_major && c.kv_layout != KvLayout::interleaved) {
    c.kv_layout = KvLayout::plain;
  }
  const bool heads_first = k.size() == 5 || c.kv_layout == KvLayout::head_major;
  field("num-blocks").set(c, std::to_string(k[0]));
  field("num-kv-heads").set(c, std::to_string(k[heads_first ? 1 : 2]));
  field("block-size").set(c, std::to_string(k[k.size() == 5 ? 3 : (heads_first ? 2 : 1)]));
  if (bytes_in(c.kv_dtype) > 1) return;
  const int64_t scales = element_count(array("k_scale").shape);
  c.kv_scale = scales == 1 ? KvScale::tensor : KvScale::token;
  if (scales > 1 && c.block_size > 1 && scales == c.num_blocks * c.num_kv_heads)
    c.kv_scale = KvScale::page;
}

Case Dump::describe(Case c) const {
  if (c.page_ids != PageIds() ||
      std::ranges::any_of(c.poison, [](Poison p) { return p < Poison::registers; })) {
    throw UsageError(
        "--load takes the pages as they are, so --page-ids and --poison cannot change them");
  }
  if (std::error_code error; fs::equivalent(folder_, c.dump, error)) {
    throw UsageError("--dump would replace the files that --load reads; give another folder");
  }
  const Case typed = c;
  apply_saved_fields(c);
  describe_batch(c);
  describe_cache(c);
  c.alibi = has("alibi_slopes");
  c.sinks = has("sinks");
  const Dims& table = array("block_table").shape;
  if (table.size() != 2 || table[0] != std::ssize(c.seq_lens) || table[1] < 1) {
    refuse("block_table", "it needs one row for each sequence");
  }
  c.table_width = table[1];
  for (const Field& each : fields()) {
    const std::string asked = each.get(typed);
    if (asked == each.get(Case()) || asked == "auto" || asked == each.get(c)) continue;
    throw UsageError("--{} {} contradicts the files of --load, which have {}", each.name, asked,
                     each.get(c).empty() ? "none" : each.get(c));
  }
  validate(c);
  return c;
}

void Dump::fill(KvCache& cache) const {
  for (const auto& [name, tensor] : cache.tensors()) {
    if (tensor.type() == Element::fp32 && array(name).kind != 'f')
      refuse(name, "it should hold float32");
    cache.adopt(name, data(name, size_of(tensor.type()), tensor.shape));
  }
}

void Dump::fill(Call& call) const {
  const Case& c = call.c;
  const auto table = block_table();
  for (size_t i = 0; i < call.sequences.size(); ++i) {
    Sequence& sequence = call.sequences[i];
    const int64_t* row = &table[i * c.table_width];
    sequence.pages.assign(row, row + ceil_div(sequence.ctx, c.block_size));
    for (const int64_t page : sequence.pages) {
      if (page >= 0 && page < c.num_blocks) continue;
      refuse("block_table",
             fmt::format("sequence {} uses page {}, and K has {}", i, page, c.num_blocks));
    }
  }
  call.slopes = per_head("alibi_slopes", c.num_q_heads);
  call.sinks = per_head("sinks", c.num_q_heads);

  const Tensor& q = call.tensors.at("Q");
  const auto row_bytes = static_cast<size_t>(c.num_q_heads * c.head_size * size_of(q.type()));
  for (int64_t token = 0; token < q.shape[0]; ++token) {
    std::ranges::copy(slice(array("Q").data, token * row_bytes, row_bytes),
                      q.at(token * q.strides[0]));
  }
}

void write_dump(const std::string& folder, const Case& c, const Tensors& tensors) {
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
  for (const std::string& name : tensor_names())
    fs::remove(fmt::format("{}/{}.npy", folder, name), error);
  for (const auto& [name, tensor] : tensors)
    write_npy(fmt::format("{}/{}.npy", folder, name), tensor);
  write_file(folder + "/case.json", json_line(case_to_json(c)) + "\n");
}

}  // namespace pa
