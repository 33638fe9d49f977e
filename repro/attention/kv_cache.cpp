#include "repro/attention/kv_cache.hpp"

#include <algorithm>
#include <cstring>

#include "repro/attention/packed_head.hpp"
#include "repro/attention/stored_token.hpp"
#include "repro/attention/tensor_table.hpp"
#include "support/bytes.hpp"
#include "support/parallel.hpp"

namespace pa {
namespace {

size_t index_of(Side side) { return side == Side::k ? 0 : 1; }

void add_ranges(std::vector<ByteRange>& list, const std::vector<ByteRange>& ranges) {
  list.insert(list.end(), ranges.begin(), ranges.end());
  list = coalesce(std::move(list));
}

void note_change(Buffer& buffer, const std::vector<ByteRange>& ranges) {
  add_ranges(buffer.used, ranges);
  if (!buffer.is_made_on_device) add_ranges(buffer.changed, ranges);
}

uint64_t page_stride_bytes(const Tensor& tensor) {
  return tensor.strides[0] * size_of(tensor.type());
}

/// ds32 has a page's codes, then its scales, then its bf16 values.
void split_ds32_pages(KvStore& store) {
  const int64_t slots = store.values.slot.group;
  const auto part = [&](std::byte* start, int64_t bytes) {
    return TokenArray{start, 1, store.values.page_stride, 0, {slots, 0, bytes}};
  };
  const Packing& packing = store.packing;
  store.scales = part(store.values.start + slots * packing.coded_values, packing.scale_bytes());
  store.rope = part(store.scales.start + slots * packing.scale_bytes(), Packing::rope_bytes);
  store.values = part(store.values.start, packing.coded_values);
}

}  // namespace

ByteRange page_range(const Tensor& tensor, int64_t page) {
  const int64_t size = size_of(tensor.type());
  const Dims rest(tensor.shape.begin() + 1, tensor.shape.end());
  return {static_cast<uint64_t>((tensor.offset + page * tensor.strides[0]) * size),
          static_cast<uint64_t>(element_count(rest) * size)};
}

KvCache::KvCache(const Problem& problem, PoolMaker maker)
    : problem_(problem),
      maker_(maker),
      is_steady_(problem.has_steady_pool()),
      recipes_{kv_recipe(problem, Side::k), kv_recipe(problem, Side::v)},
      fills_(problem.pool.pages() * sizeof(int32_t)) {
  const TensorSpecs specs = tensor_specs(problem, {});
  if (problem.kv_layout == KvLayout::interleaved) {
    const TensorSpec& half = specs.at("K");
    const TensorSpec both = dense(half.type, {half.shape[0], half.strides[0]});
    const auto buffer = make_tensor(joint_cache_name, Buffer::Role::pool, both).buffer;
    tensors_["K"] = {buffer, half.shape, half.strides};
    tensors_["V"] = {buffer, half.shape, half.strides, half.strides[0] / 2};
  }
  for (const AttentionTensor& tensor : attention_tensors()) {
    const bool is_paged =
        tensor.kind == AttentionTensor::Kind::cache || tensor.kind == AttentionTensor::Kind::scales;
    if (is_paged && specs.contains(tensor.name) && !is_view(problem, tensor.name))
      add_tensor(tensor.name, specs);
  }
  for (const Side side : {Side::k, Side::v})
    stores_[index_of(side)] = store(side, [](const Tensor& tensor) { return tensor.at(0); });
}

void KvCache::add_tensor(const std::string& name, const TensorSpecs& specs) {
  if (!tensors_.contains(name))
    tensors_[name] = make_tensor(name, Buffer::Role::pool, specs.at(name));
  Buffer& buffer = *tensors_.at(name).buffer;
  if (problem_.kv_scale == KvScale::tensor && name.ends_with("_scale")) {
    const float scale = recipes_[name == "k_scale" ? 0 : 1].tensor_scale();
    encode(Element::fp32, {&scale, 1}, buffer.bytes().data());
    note_change(buffer, {{0, sizeof scale}});
    return;
  }
  buffer.is_made_on_device = maker_ == PoolMaker::device;
  if (!problem_.poisons(Poison::unused_pages)) return;
  buffer.background = nan_byte(buffer.type);
  fill_lazily(buffer.bytes(), buffer.background);
}

Tensors KvCache::tensors() const {
  Tensors all = tensors_;
  if (!problem_.mla) return all;
  all["V"] = tensors_.at("K");
  all["V"].shape.back() = problem_.v_size();
  if (problem_.kv_scale) all["v_scale"] = tensors_.at("k_scale");
  return all;
}

KvStore KvCache::store(Side side, const std::function<std::byte*(const Tensor&)>& start_of) const {
  const bool is_k = lies_in_k(problem_, side);
  const CacheLayout layout = cache_layout(problem_, side);
  KvStore result{{start_of(tensors_.at(is_k ? "K" : "V")), size_of(problem_.kv_type),
                  layout.page_stride, layout.head_stride, layout.slot},
                 layout.dim};
  if (problem_.kv_scale.value_or(KvScale::tensor) != KvScale::tensor) {
    const Tensor& scales = tensors_.at(is_k ? "k_scale" : "v_scale");
    const int64_t slot_stride = problem_.kv_scale == KvScale::token ? 1 : 0;
    result.scales = {start_of(scales),
                     sizeof(float),
                     scales.strides[0],
                     scales.strides[1],
                     {problem_.block_size, 0, slot_stride}};
  }
  if (is_packed(problem_.kv_layout)) result.packing = packing_of(problem_.kv_layout);
  if (problem_.kv_layout == KvLayout::ds32) split_ds32_pages(result);
  if (problem_.kv_layout == KvLayout::mla_v4) {
    const Tensor& rope = tensors_.at("k_rope");
    result.scales = result.values;
    result.scales.start += result.packing.coded_values;
    result.rope = {start_of(rope),
                   size_of(rope.type()),
                   rope.strides[0],
                   0,
                   {problem_.block_size, 0, rope.strides[1]}};
  }
  return result;
}

int32_t& KvCache::tokens_plus_one(int64_t page) const {
  return reinterpret_cast<int32_t*>(fills_.bytes().data())[page];
}

void KvCache::prepare(const PageUse& pages, int threads) {
  PageUse stale;
  for (const PageFill& each : pages) {
    if (std::exchange(tokens_plus_one(each.page), each.tokens + 1) != each.tokens + 1)
      stale.push_back(each);
  }
  if (stale.empty()) return;
  std::ranges::sort(stale, {}, &PageFill::page);
  note_changes(stale);
  if (maker_ == PoolMaker::device) {
    pages_to_make_.insert(pages_to_make_.end(), stale.begin(), stale.end());
    return;
  }
  // A task is large enough to be worth a thread.
  const int64_t step =
      ceil_div<int64_t>(1 << 18, problem_.block_size * problem_.num_kv_heads * problem_.head_size);
  parallel_for(ceil_div<int64_t>(std::ssize(stale), step), threads, [&](int64_t task) {
    for (int64_t i = task * step; i < std::min<int64_t>((task + 1) * step, std::ssize(stale)); ++i)
      generate(stale[i]);
  });
}

void KvCache::generate(PageFill page) const {
  for (size_t side = 0; side < recipes().size(); ++side) {
    const KvRecipe& recipe = recipes_[side];
    std::vector<float> values(recipe.head_size);
    for (int32_t head = 0; head < recipe.heads; ++head) {
      for (int32_t slot = 0; slot < recipe.slots; ++slot) {
        const float scale = KvToken(recipe, page, head, slot).fill(values);
        StoredToken{stores_[side], recipe.type, page.page, head, slot}.write(values, scale);
      }
    }
  }
}

void KvCache::make_on_host(const Buffer& buffer, ByteRange range) const {
  const auto found = std::ranges::find_if(
      tensors_, [&](const auto& each) { return each.second.buffer.get() == &buffer; });
  const uint64_t stride = page_stride_bytes(found->second);
  for (uint64_t page = range.offset / stride; page * stride < range.end(); ++page) {
    const auto id = static_cast<int32_t>(page);
    if (tokens_plus_one(id) > 0) generate({id, tokens_plus_one(id) - 1});
  }
}

void KvCache::read(Side side, int64_t page, int64_t head, int64_t slot,
                   std::span<float> values) const {
  if (maker_ == PoolMaker::device) return work_out(side, page, head, slot, values);
  StoredToken{stores_[index_of(side)], problem_.kv_type, page, head, slot}.read(values);
  if (problem_.kv_scale != KvScale::tensor) return;
  const Tensor& scale = tensors_.at(lies_in_k(problem_, side) ? "k_scale" : "v_scale");
  multiply(values, *reinterpret_cast<const float*>(scale.at(0)));
}

void KvCache::work_out(Side side, int64_t page, int64_t head, int64_t slot,
                       std::span<float> values) const {
  const KvRecipe& recipe = recipes_[index_of(side)];
  const PageFill fill{static_cast<int32_t>(page),
                      is_steady_ ? recipe.slots : tokens_plus_one(page) - 1};
  std::array<float, largest_head_size> room;
  const auto whole = std::span(room).first(recipe.head_size);
  const float scale =
      KvToken(recipe, fill, static_cast<int32_t>(head), static_cast<int32_t>(slot)).fill(whole);
  round_as_stored(stores_[index_of(side)], recipe.type, whole);
  std::copy_n(whole.begin(), values.size(), values.begin());
  if (problem_.kv_scale) multiply(values, scale);
}

void KvCache::note_changes(const PageUse& pages) const {
  for (const auto& [name, tensor] : tensors_) {
    const uint64_t stride = page_stride_bytes(tensor);
    if (stride == 0) continue;  // One scale for the whole tensor.
    const ByteRange first = page_range(tensor, 0);
    std::vector<ByteRange> ranges;
    ranges.reserve(pages.size());
    for (const PageFill& each : pages)
      ranges.push_back({first.offset + each.page * stride, first.size});
    note_change(*tensor.buffer, ranges);
    if (maker_ == PoolMaker::device) continue;
    for (const ByteRange& run : coalesce(ranges, 2 * KiB)) prefault(tensor.buffer->bytes(run));
  }
}

void KvCache::adopt(const std::string& name, std::span<const std::byte> dense) {
  const Tensor& tensor = tensors_.at(name);
  std::vector<ByteRange> ranges;
  for (int64_t page = 0; page < tensor.shape[0]; ++page) {
    const ByteRange range = page_range(tensor, page);
    const auto source = slice(dense, page * range.size, range.size);
    const auto target = tensor.buffer->bytes(range);
    if (std::memcmp(source.data(), target.data(), range.size) == 0) continue;
    std::ranges::copy(source, target.begin());
    ranges.push_back(range);
  }
  note_change(*tensor.buffer, ranges);
}

}  // namespace pa
