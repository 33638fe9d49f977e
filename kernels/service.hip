// The kernels that take over the host's slow work on a GPU: making the pool, and telling whether
// memory has changed. They use no cross-lane operation, so that any chip and sim give the same
// bits.
#include "kernels/portable.hpp"
#include "kernels/service.hpp"

namespace {

using namespace pa;

PA_DEVICE void put(std::byte* at, int64_t size, uint32_t code) {
  if (size == 1) *reinterpret_cast<uint8_t*>(at) = static_cast<uint8_t>(code);
  if (size == 2) *reinterpret_cast<uint16_t*>(at) = static_cast<uint16_t>(code);
  if (size == 4) *reinterpret_cast<uint32_t*>(at) = code;
}

/// Of `value_at(i)` for `count` indices from `first`. NaN counts as the largest, as on the host.
template <class ValueAt>
PA_DEVICE float largest_magnitude(ValueAt value_at, int first, int count) {
  unsigned largest = 0;
  for (int i = first; i < first + count; ++i)
    largest = greater(largest, to_bits(value_at(i)) & 0x7fffffffU);
  return from_bits(largest);
}

class TokenMaker {
 public:
  PA_DEVICE TokenMaker(const service::MakePages& task, PageFill page, int head, int slot)
      : recipe_(task.recipe),
        store_(task.store),
        token_(task.recipe, page, head, slot),
        values_(store_.values.at(page.page, head, slot)),
        scales_(store_.scales.at(page.page, head, slot)),
        rope_(store_.rope.at(page.page, head, slot)) {}

  PA_DEVICE void make() const {
    if (store_.is_packed()) return make_packed();
    const auto drawn = [&](int i) { return token_.drawn(i); };
    const bool is_by_token = recipe_.scales == KvRecipe::Scales::token;
    const KvToken::Scaling scaling =
        token_.scaling(is_by_token ? largest_magnitude(drawn, 0, recipe_.head_size) : 0);
    if (store_.scales.start != nullptr) put(scales_, 4, to_bits(scaling.scale));

    const GroupedIndex& dim = store_.dim;
    const int64_t size = store_.values.element_size;
    std::byte* group = values_;
    for (int first = 0; first < recipe_.head_size; first += static_cast<int>(dim.group)) {
      for (int i = 0; i < static_cast<int>(dim.group); ++i) {
        const float value = token_.with_poison(drawn(first + i) * scaling.factor);
        put(group + i * dim.stride * size, size, code_of(recipe_.type, value));
      }
      group += dim.group_stride * size;
    }
  }

 private:
  PA_DEVICE void make_packed() const {
    const auto value_at = [&](int i) { return token_.with_poison(token_.drawn(i)); };
    const auto coded = static_cast<int>(store_.packing.coded_values);
    const auto group = static_cast<int>(store_.packing.group);
    for (int index = 0, first = 0; first < coded; ++index, first += group) {
      const float scale = group_scale(largest_magnitude(value_at, first, group), recipe_.largest);
      for (int i = first; i < first + group; ++i)
        put(values_ + i, 1, code_of(recipe_.type, value_at(i) / scale));
      if (store_.packing.has_fp32_scales) {
        put(scales_ + 4 * index, 4, to_bits(scale));
      } else {
        scales_[2 * index] = e8m0_code(scale);
        scales_[2 * index + 1] = e8m0_code(scale);
      }
    }
    for (int i = 0; i < Packing::rope_values; ++i)
      put(rope_ + 2 * i, 2, code_of(Element::bf16, value_at(coded + i)));
  }

  const KvRecipe& recipe_;
  const KvStore& store_;
  const KvToken token_;
  std::byte* const values_;
  std::byte* const scales_;
  std::byte* const rope_;
};

/// It reads no byte outside the range, which may end at a guard.
PA_DEVICE uint64_t word_by_bytes(const service::Range& range, uint64_t index) {
  uint64_t word = 0;
  for (uint64_t at = 8 * index; at < lesser(8 * index + 8, range.size); ++at)
    word |= uint64_t{range.start[at]} << at % 8 * 8;
  return word;
}

}  // namespace

PA_KERNEL(service::threads) pa_service_make_pages(service::MakePages task) {
  const uint32_t index = workgroup_x() * service::threads + thread_id();
  const uint32_t slots = task.recipe.slots;
  const uint32_t heads = task.recipe.heads;
  const uint32_t page = index / slots / heads;
  if (page >= task.count) return;
  TokenMaker(task, task.pages[page], index / slots % heads, index % slots).make();
}

PA_KERNEL(service::threads) pa_service_digest(service::Digest task) {
  PA_SHARED uint64_t sums[service::threads];
  const service::Range range = task.ranges[workgroup_x()];
  const bool is_aligned = reinterpret_cast<uint64_t>(range.start) % 8 == 0;
  const auto* words = reinterpret_cast<const uint64_t*>(range.start);
  uint64_t sum = 0;
  uint64_t index = thread_id();
#pragma unroll 8
  for (; index < (is_aligned ? range.size / 8 : 0); index += service::threads)
    sum += service::digest_term(words[index], index);
  for (; 8 * index < range.size; index += service::threads)
    sum += service::digest_term(word_by_bytes(range, index), index);

  sums[thread_id()] = sum;
  for (int half = service::threads / 2; half > 0; half /= 2) {
    barrier();
    if (thread_id() < half) sums[thread_id()] += sums[thread_id() + half];
  }
  if (thread_id() == 0) task.digests[workgroup_x()] = sums[0];
}
