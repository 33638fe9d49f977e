#include "repro/attention/kv_cache.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "repro/attention/kv_values.hpp"
#include "repro/attention/tensor_table.hpp"
#include "support/bytes.hpp"
#include "support/parallel.hpp"

namespace pa {
namespace {

constexpr size_t largest_head_bytes = 4096 * sizeof(float);

/// Copies between a dense row and its place in a layout, in the direction that `move` gives.
template <int64_t Size, class Move>
void walk(const GroupedIndex& dim, int64_t count, Move move) {
  for (int64_t first = 0, at = 0; first < count; first += dim.group, at += dim.group_stride) {
    if (dim.stride == 1 && dim.group * Size == 16) {
      move(first * Size, at * Size, 16);  // A constant size makes this one instruction.
    } else if (dim.stride == 1) {
      move(first * Size, at * Size, dim.group * Size);
    } else {
      for (int64_t i = 0; i < dim.group; ++i)
        move((first + i) * Size, (at + i * dim.stride) * Size, Size);
    }
  }
}

template <class Move>
void walk(Element type, GroupedIndex dim, int64_t count, Move move) {
  if (size_of(type) == 1) return walk<1>(dim, count, move);
  if (size_of(type) == 2) return walk<2>(dim, count, move);
  walk<4>(dim, count, move);
}

/// The bytes of one page of a tensor whose first dimension is the page.
ByteRange page_range(const Tensor& tensor, int64_t page) {
  const int64_t size = size_of(tensor.type());
  const Dims rest(tensor.shape.begin() + 1, tensor.shape.end());
  return {static_cast<uint64_t>((tensor.offset + page * tensor.strides[0]) * size),
          static_cast<uint64_t>(element_count(rest) * size)};
}

constexpr float garbage_scale = 1e20F;

/// As large as the type holds, but so that a dot product in fp32 still stays finite.
void make_garbage(std::span<float> values, Element type) {
  float size = type == Element::fp16 ? 60'000 : 1e30F;
  if (size_of(type) == 1) size = largest_value(type);
  for (float& value : values) value = std::copysign(size, value);
}

void note_change(Buffer& buffer, const std::vector<ByteRange>& ranges) {
  for (auto* list : {&buffer.used, &buffer.changed}) {
    list->insert(list->end(), ranges.begin(), ranges.end());
    *list = coalesce(std::move(*list));
  }
}

}  // namespace

float& KvCache::Half::scale(int64_t page, int64_t head, int64_t slot) const {
  return *reinterpret_cast<float*>(
      scales.at(page * scale_strides[0] + head * scale_strides[1] + slot * scale_strides[2]));
}

KvCache::KvCache(const Problem& problem)
    : problem_(problem),
      halves_{{{cache_layout(problem, Side::k)}, {cache_layout(problem, Side::v)}}} {
  const TensorSpecs specs = tensor_specs(problem, {});
  auto& [k, v] = halves_;
  if (problem.kv_layout == KvLayout::interleaved) {
    const TensorSpec& half = specs.at("K");
    const TensorSpec both = dense(half.type, {half.shape[0], half.strides[0]});
    k.data = {make_tensor(joint_cache_name, Buffer::Role::pool, both).buffer, half.shape,
              half.strides};
    v.data = k.data;
    v.data.offset = half.strides[0] / 2;
  } else {
    k.data = make_tensor("K", Buffer::Role::pool, specs.at("K"));
    if (!problem.mla) v.data = make_tensor("V", Buffer::Role::pool, specs.at("V"));
  }
  tensors_ = {{"K", k.data}};
  if (problem.kv_scale) add_scales(Side::k, specs);
  if (specs.contains("k_rope"))
    tensors_["k_rope"] = make_tensor("k_rope", Buffer::Role::pool, specs.at("k_rope"));
  if (problem.mla) {
    v = k;
    v.data.shape = specs.at("V").shape;
  } else {
    tensors_["V"] = v.data;
    if (problem.kv_scale) add_scales(Side::v, specs);
  }
  if (!problem.poisons(Poison::unused_pages)) return;
  for (const auto& [name, tensor] : tensors_) {
    if (problem.kv_scale == KvScale::tensor && name.ends_with("_scale")) continue;
    tensor.buffer->background = nan_byte(tensor.type());
    fill_lazily(tensor.buffer->bytes(), tensor.buffer->background);
  }
}

Tensors KvCache::tensors() const {
  Tensors all = tensors_;
  const Half& v = half(Side::v);
  all["V"] = v.data;
  if (v.scales.buffer) all["v_scale"] = v.scales;
  return all;
}

void KvCache::add_scales(Side side, const TensorSpecs& specs) {
  Half& into = halves_[side == Side::k ? 0 : 1];
  const std::string name = side == Side::k ? "k_scale" : "v_scale";
  into.scales = make_tensor(name, Buffer::Role::pool, specs.at(name));
  if (problem_.kv_scale == KvScale::tensor) {
    into.scale(0, 0, 0) = KvValues(problem_, side).tensor_scale();
    note_change(*into.scales.buffer, {{0, sizeof(float)}});
  }
  std::ranges::copy(into.scales.strides, into.scale_strides.begin());
  tensors_[name] = into.scales;
}

void KvCache::prepare(const PageUse& pages, int threads) {
  std::vector<int64_t> stale;
  for (const auto& [page, tokens] : pages) {
    const auto [entry, is_new] = generated_.try_emplace(page, tokens);
    if (is_new || std::exchange(entry->second, tokens) != tokens) stale.push_back(page);
  }
  note_changes(stale);
  // A task is large enough to be worth a thread.
  const int64_t step =
      ceil_div<int64_t>(1 << 18, problem_.block_size * problem_.num_kv_heads * problem_.head_size);
  parallel_for(ceil_div<int64_t>(std::ssize(stale), step), threads, [&](int64_t task) {
    for (int64_t i = task * step; i < std::min<int64_t>((task + 1) * step, std::ssize(stale));
         ++i) {
      const int64_t tokens = pages.at(stale[i]);
      generate(Side::k, stale[i], tokens);
      if (!problem_.mla) generate(Side::v, stale[i], tokens);
    }
  });
}

void KvCache::generate(Side side, int64_t page, int64_t tokens) const {
  const Problem& problem = problem_;
  const Half& into = half(side);
  const KvValues source(problem, side);
  const float largest = largest_value(into.data.type());
  const bool whole_page_poisoned = page == 0 && problem.poisons(Poison::page0);
  const bool tail_poisoned = problem.poisons(side == Side::k ? Poison::k_tail : Poison::v_tail) ||
                             (problem.mla && problem.poisons(Poison::v_tail));
  const bool scales_poisoned =
      problem.poisons(Poison::scale_tail) && problem.kv_scale == KvScale::token;
  std::vector<float> values(side == Side::k ? problem.head_size : problem.v_size());
  for (int64_t head = 0; head < problem.num_kv_heads; ++head) {
    for (int64_t slot = 0; slot < problem.block_size; ++slot) {
      const bool in_tail = slot >= tokens;
      const bool is_garbage = in_tail && problem.poisons(Poison::garbage);
      source.fill(page, head, slot, in_tail, values);
      if (problem.kv_scale == KvScale::tensor) {
        multiply(values, largest / source.tensor_bound());
      } else if (into.scales.buffer) {
        const float bound = problem.kv_scale == KvScale::token ? largest_magnitude(values)
                                                               : source.page_bound(page, head);
        multiply(values, bound > 0 ? largest / bound : 1);
        const bool poisoned = whole_page_poisoned || (in_tail && scales_poisoned);
        float scale = bound > 0 ? bound / largest : 1;
        if (is_garbage && problem.kv_scale == KvScale::token) scale = garbage_scale;
        into.scale(page, head, slot) = poisoned ? NAN : scale;
      }
      if (is_garbage) make_garbage(values, into.data.type());
      if (whole_page_poisoned || (in_tail && tail_poisoned)) std::ranges::fill(values, NAN);
      store(into, page, head, slot, values);
    }
  }
}

PackedHead KvCache::packed_head(int64_t page, int64_t slot) const {
  const Packing packing = packing_of(problem_.kv_layout);
  const Half& k = half(Side::k);
  const int64_t slots = problem_.block_size;
  if (problem_.kv_layout == KvLayout::mla_v4) {
    std::byte* row = k.data.at(k.layout.token_at(page, 0, slot));
    return {packing, k.data.type(), row, row + packing.coded_values,
            tensors_.at("k_rope").at((page * slots + slot) * Packing::rope_values)};
  }
  std::byte* codes = k.data.at(k.layout.token_at(page, 0, 0));
  std::byte* scales = codes + slots * packing.coded_values;
  std::byte* rope = scales + slots * packing.scale_bytes();
  return {packing, k.data.type(), codes + slot * packing.coded_values,
          scales + slot * packing.scale_bytes(), rope + slot * Packing::rope_bytes};
}

void KvCache::store(const Half& into, int64_t page, int64_t head, int64_t slot,
                    std::span<const float> values) const {
  if (is_packed(problem_.kv_layout)) return packed_head(page, slot).store(values);
  std::array<std::byte, largest_head_bytes> row;
  encode(into.data.type(), values, row.data());
  walk(into.data.type(), into.layout.dim, std::ssize(values),
       [from = row.data(), to = into.data.at(into.layout.token_at(page, head, slot))](
           int64_t dense, int64_t placed, int64_t size) {
         std::memcpy(to + placed, from + dense, size);
       });
}

void KvCache::read(Side side, int64_t page, int64_t head, int64_t slot,
                   std::span<float> values) const {
  if (is_packed(problem_.kv_layout)) return packed_head(page, slot).load(values);
  const Half& source = half(side);
  std::array<std::byte, largest_head_bytes> row;
  walk(source.data.type(), source.layout.dim, std::ssize(values),
       [to = row.data(), from = source.data.at(source.layout.token_at(page, head, slot))](
           int64_t dense, int64_t placed, int64_t size) {
         std::memcpy(to + dense, from + placed, size);
       });
  decode(source.data.type(), row.data(), values);
  if (source.scales.buffer) multiply(values, source.scale(page, head, slot));
}

void KvCache::note_changes(const std::vector<int64_t>& pages) const {
  for (const auto& [name, tensor] : tensors_) {
    if (tensor.strides[0] == 0) continue;  // One scale for the whole tensor.
    const ByteRange first = page_range(tensor, 0);
    const auto stride = static_cast<uint64_t>(tensor.strides[0] * size_of(tensor.type()));
    std::vector<ByteRange> ranges;
    ranges.reserve(pages.size());
    for (const int64_t page : pages) ranges.push_back({first.offset + page * stride, first.size});
    note_change(*tensor.buffer, ranges);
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
