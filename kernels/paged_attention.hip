// Paged attention for every case that pa-repro can state. It is meant to be plainly right, and the
// same on every device: it computes in fp32 and uses no cross-lane operation.
//
// A workgroup takes one sequence, one KV head and one tile of rows, where a row is a query token
// and one of the heads that share the KV head. It walks the sequence a tile of tokens at a time,
// with an online softmax in base 2.
#include "kernels/arguments.hpp"
#include "kernels/defects.hpp"

namespace {

constexpr int threads = 256;
constexpr int largest_tile = 32;
constexpr int tile_floats = 4096;  // Batch::tile times the padded head size.
constexpr float log2_e = 1.44269504F;

/// From the base 2 that the softmax works in.
PA_DEVICE float to_natural_log(float log_sum) {
  return has(Defect::wrong_lse) ? log_sum : log_sum / log2_e;
}

struct alignas(16) Quad {
  float at[4];
};

/// Where one token's K or V lies.
struct Token {
  long long offset;  // In bytes.
  float scale;
};

struct Shared {
  Quad q[tile_floats / 4];                       // [row][dim]
  Quad kv[tile_floats / 4 + largest_tile];       // [token][dim], padded against bank conflicts
  Quad weight[largest_tile * largest_tile / 4];  // [token][row]: logits, then probabilities
  float rescale[largest_tile];
  float sum[largest_tile];
  float peak[largest_tile];
  float byte_values[256];
  Token k[largest_tile];
  Token v[largest_tile];
};

/// The tokens from `begin` up to, but not including, `end`.
struct Span {
  int begin;
  int end;
};

class Workgroup {
 public:
  PA_DEVICE Workgroup(Shared& shared, const Batch& batch, const Variant& variant,
                      const Split& split, int head_size, int v_head_size)
      : shared_(shared),
        batch_(batch),
        variant_(variant),
        split_(split),
        head_size_(head_size),
        v_head_size_(v_head_size) {}

  PA_DEVICE void run(const Cache& k, const Cache& v) {
    if (rows_ <= 0) return;
    shared_.byte_values[thread_id()] = decode_byte(k.type, thread_id());
    load_q();
    start_softmax();
    int k_dims[4];
    int v_dims[4];
    for (int i = 0; i < 4; ++i) {
      k_dims[i] = k.dim.at(4 * quad_ + i) * size_of(k.type);
      v_dims[i] = v.dim.at(4 * quad_ + i) * size_of(v.type);
    }

    const Span part = own_part();
    const int last_start = has(Defect::empty_sequence) ? greater(part.end - 1, 0) : part.end - 1;
    for (int start = part.begin; start <= last_start;
         start += has(Defect::endless_loop) ? 0 : tile_) {
      find_tokens(k, v, start);
      barrier();
      stage(k, shared_.k, k_dims);
      if (!has(Defect::missing_barrier)) barrier();
      score(start, part.end);
      barrier();
      update_softmax();
      stage(v, shared_.v, v_dims);
      barrier();
      accumulate();
    }
    barrier();
    write_output(part);
  }

 private:
  /// With the defect, a sequence with no query takes the first rows of a later one for its own.
  PA_DEVICE int query_tokens() const {
    const int tokens = batch_.qo_indptr[sequence_ + 1] - batch_.qo_indptr[sequence_];
    return has(Defect::workgroup_race) ? greater(tokens, 1) : tokens;
  }

  PA_DEVICE int token_of(int row) const { return (first_row_ + row) / batch_.gqa; }
  PA_DEVICE int head_of(int row) const {
    return kv_head_ * batch_.gqa + (first_row_ + row) % batch_.gqa;
  }
  PA_DEVICE int position_of(int row) const { return ctx_ * variant_.ranks - qlen_ + token_of(row); }
  PA_DEVICE float& weight(int token, int row) const {
    return shared_.weight[token * (largest_tile / 4) + row / 4].at[row % 4];
  }

  PA_DEVICE Span visible(int row) const {
    const int position = position_of(row);
    Span span{0, ctx_};
    if (variant_.window > 0) {
      const int reach = lesser(variant_.window, ctx_) + (has(Defect::window_off_by_one) ? 1 : 0);
      span = {greater(position - reach + 1, 0), position + lesser(reach, ctx_ - position)};
    }
    if (causal_ && !has(Defect::missing_mask)) {
      const int last = (position - variant_.rank) / variant_.ranks;
      span.end = lesser(last + (has(Defect::causal_off_by_one) ? 2 : 1), ctx_);
    }
    return span;
  }

  /// This workgroup's share of the tokens that any of its rows can see.
  PA_DEVICE Span own_part() const {
    if (ctx_ == 0) return {0, 0};
    const Span all{visible(0).begin, visible(rows_ - 1).end};
    const int tiles = (all.end - all.begin + tile_ - 1) / tile_;
    const int length = (tiles + split_.parts - 1) / split_.parts * tile_;
    const int begin = all.begin + lesser(part_ * length, all.end - all.begin);
    return {begin, begin + lesser(length, all.end - begin)};
  }

  PA_DEVICE void load_q() const {
    const int tokens = has(Defect::q_overread) && qlen_ > 1 ? (qlen_ + 1) / 2 * 2 : qlen_;
    const long long first_token = first_token_ - (has(Defect::q_underread) ? 1 : 0);
    for (int row = 4 * group_; row < 4 * group_ + 4; ++row) {
      const long long start =
          (first_token + token_of(row)) * batch_.q_stride + head_of(row) * head_size_;
      Quad values{};
      for (int i = 0; i < 4; ++i) {
        if (token_of(row) >= tokens || 4 * quad_ + i >= head_size_) continue;
        const char* at = batch_.q + (start + 4 * quad_ + i) * size_of(batch_.q_type);
        values.at[i] = batch_.q_scale == nullptr
                           ? load(batch_.q_type, at, nullptr)
                           : decode_byte(batch_.q_type, *at & 0xff) * *batch_.q_scale;
      }
      shared_.q[row * quads_ + quad_] = values;
    }
  }

  /// A sink is one more logit, with no value. Of a split's parts, the first takes it.
  PA_DEVICE void start_softmax() const {
    const int row = thread_id();
    if (row >= tile_) return;
    const bool sink = variant_.sinks != nullptr && part_ == 0;
    shared_.peak[row] = sink ? variant_.sinks[head_of(row)] * log2_e : minus_infinity();
    shared_.sum[row] = sink ? 1 : 0;
  }

  PA_DEVICE Token locate(const Cache& cache, long long page, int slot) const {
    long long offset =
        (page * cache.page_stride + kv_head_ * cache.head_stride + cache.slot.at(slot)) *
        size_of(cache.type);
    if (has(Defect::kv_offset_32)) offset = static_cast<int>(offset);
    if (has(Defect::lost_carry)) {
      const auto low = static_cast<unsigned>(reinterpret_cast<unsigned long long>(cache.data));
      offset = (offset >> 32 << 32) + static_cast<unsigned>(low + offset) - low;
    }
    if (cache.scales == nullptr) return {offset, 1};
    return {offset,
            cache.scales[page * cache.scale_page_stride + kv_head_ * cache.scale_head_stride +
                         slot * cache.scale_slot_stride]};
  }

  /// A tile that overhangs the sequence repeats its last token, which score() then masks.
  PA_DEVICE void find_tokens(const Cache& k, const Cache& v, int start) const {
    if (thread_id() >= tile_) return;
    int last = has(Defect::table_overread) ? ctx_ : greater(ctx_ - 1, 0);
    if (has(Defect::unmasked_tail)) last += batch_.page_size - 1 - last % batch_.page_size;
    const int token = start + lesser(thread_id(), last - start);
    const long long page =
        batch_.block_table[static_cast<long long>(sequence_) * batch_.table_width +
                           token / batch_.page_size];
    shared_.k[thread_id()] = locate(k, page, token % batch_.page_size);
    shared_.v[thread_id()] = locate(v, page, token % batch_.page_size);
  }

  PA_DEVICE void stage(const Cache& cache, const Token* tokens, const int (&dims)[4]) const {
    if (4 * quad_ >= cache.head_size) return;
    for (int token = 4 * group_; token < 4 * group_ + 4; ++token) {
      const Token where = tokens[token];
      Quad values{};
      for (int i = 0; i < 4; ++i) {
        if (4 * quad_ + i >= cache.head_size) continue;
        const char* at = cache.data + where.offset + dims[i];
        values.at[i] = load(cache.type, at, shared_.byte_values) * where.scale;
      }
      shared_.kv[token * (quads_ + 1) + quad_] = values;
    }
  }

  /// Each thread takes one token against four rows.
  PA_DEVICE void score(int start, int end) const {
    const int token = thread_id() % tile_;
    const int first = thread_id() / tile_ * 4;
    if (first >= rows_) return;
    float dots[4] = {};
    for (int quad = 0; 4 * quad < head_size_; ++quad) {
      const Quad key = shared_.kv[token * (quads_ + 1) + quad];
      for (int row = 0; row < 4; ++row) {
        const Quad query = shared_.q[(first + row) * quads_ + quad];
        for (int i = 0; i < 4; ++i) dots[row] += query.at[i] * key.at[i];
      }
    }
    for (int i = 0; i < 4; ++i) {
      const int row = first + i;
      const Span span = visible(row);
      const bool seen = token >= span.begin - start && token < lesser(span.end, end) - start;
      weight(token, row) = seen ? logit(dots[i], row, start + token) * log2_e : minus_infinity();
    }
  }

  PA_DEVICE float logit(float dot, int row, int token) const {
    float value = dot * variant_.scale;
    if (variant_.soft_cap > 0 && !has(Defect::ignored_soft_cap)) {
      value = variant_.soft_cap * hyperbolic_tangent(value / variant_.soft_cap);
    }
    if (variant_.slopes != nullptr) {
      value -= variant_.slopes[head_of(row)] * static_cast<float>(position_of(row) - token);
    }
    return value;
  }

  /// Near zero the exponential form cancels, and the series takes over.
  static PA_DEVICE float hyperbolic_tangent(float x) {
    const float square = x * x;
    if (square < 0.04F)
      return x * (1 + square * (-1.0F / 3 + square * (2.0F / 15 - square * 17 / 315)));
    return 1 - 2 / (power_of_two(2 * log2_e * x) + 1);
  }

  /// Each thread takes one row.
  PA_DEVICE void update_softmax() const {
    const int row = thread_id();
    if (row >= rows_) return;
    float peak = shared_.peak[row];
    for (int token = 0; token < tile_; ++token) peak = greater(peak, weight(token, row));
    const float origin = peak == minus_infinity() ? 0 : peak;
    const float rescale = power_of_two(shared_.peak[row] - origin);
    float sum = 0;
    for (int token = 0; token < tile_; ++token) {
      weight(token, row) = power_of_two(weight(token, row) - origin);
      sum += weight(token, row);
    }
    shared_.rescale[row] = has(Defect::missed_rescale) ? 1 : rescale;
    shared_.sum[row] = shared_.sum[row] * rescale + sum;
    shared_.peak[row] = peak;
  }

  /// Each thread takes four rows by four dims.
  PA_DEVICE void accumulate() {
    if (4 * group_ >= rows_ || 4 * quad_ >= v_head_size_) return;
    for (int row = 0; row < 4; ++row) {
      for (float& value : totals_[row]) value *= shared_.rescale[4 * group_ + row];
    }
    for (int token = 0; token < tile_; ++token) {
      const Quad weights = shared_.weight[token * (largest_tile / 4) + group_];
      const Quad values = shared_.kv[token * (quads_ + 1) + quad_];
      for (int row = 0; row < 4; ++row) {
        for (int i = 0; i < 4; ++i) totals_[row][i] += weights.at[row] * values.at[i];
      }
    }
  }

  PA_DEVICE void write_log_sum(long long index, float log_sum) const {
    if (split_.parts > 1) {
      split_.log_sum[index] = log_sum;
    } else if (batch_.log_sum_exp != nullptr) {
      batch_.log_sum_exp[index] = to_natural_log(log_sum);
    }
  }

  PA_DEVICE void write_output(Span part) const {
    for (int i = 0; i < 4; ++i) {
      const int row = 4 * group_ + i;
      if (row >= rows_ + (has(Defect::output_overwrite) ? 1 : 0)) continue;
      if (has(Defect::unwritten_rows) && token_of(row) > 0) continue;
      const float sum =
          has(Defect::missing_wait) ? read_without_wait(shared_.sum[row]) : shared_.sum[row];
      const long long index =
          ((first_token_ + token_of(row)) * batch_.q_heads + head_of(row)) * split_.parts + part_;
      if (quad_ == 0)
        write_log_sum(index, sum == 0 ? minus_infinity() : shared_.peak[row] + log_base_two(sum));
      if (has(Defect::dirty_scratch) && split_.parts > 1 && part.begin == part.end) continue;
      for (int j = 0; j < 4; ++j) {
        if (4 * quad_ + j >= v_head_size_) continue;
        const long long element = index * v_head_size_ + 4 * quad_ + j;
        const float value = sum == 0 ? 0 : totals_[i][j] / sum;
        if (split_.parts > 1) {
          split_.out[element] = value;
        } else {
          store(batch_.out_type, batch_.out, element, value);
        }
      }
    }
  }

  Shared& shared_;
  const Batch& batch_;
  const Variant& variant_;
  const Split& split_;
  const int head_size_;
  const int v_head_size_;

  const int sequence_ = workgroup_x();
  const int kv_head_ = workgroup_z() / split_.parts;
  const int part_ = workgroup_z() % split_.parts;
  const int ctx_ = batch_.context_lens[sequence_];
  const bool causal_ = variant_.causal[sequence_] != 0;
  const long long first_token_ = batch_.qo_indptr[sequence_];
  const int qlen_ = query_tokens();

  const int tile_ = batch_.tile;
  const int first_row_ = workgroup_y() * tile_;
  const int rows_ = lesser(tile_, qlen_* batch_.gqa - first_row_);

  // A thread owns four dims of four rows, or of four tokens when it stages K or V.
  const int quads_ = tile_floats / 4 / tile_;
  const int quad_ = thread_id() % quads_;
  const int group_ = thread_id() / quads_;
  float totals_[4][4] = {};
};

}  // namespace

/// The grid is (sequences, tiles of rows, KV heads x parts).
PA_KERNEL(threads) pa_attention(Batch batch, Cache k, Cache v, Variant variant, Split split) {
  PA_SHARED Shared shared;
  Workgroup(shared, batch, variant, split, k.head_size, v.head_size).run(k, v);
}

/// Combines the parts of a split. A workgroup takes one row of the output.
PA_KERNEL(64) pa_merge(char* out, float* log_sum_exp, Split split, Type type, int head_size) {
  const long long first = static_cast<long long>(workgroup_x()) * split.parts;
  float peak = minus_infinity();
  for (int part = 0; part < split.parts; ++part) peak = greater(peak, split.log_sum[first + part]);
  for (int dim = thread_id(); dim < head_size; dim += 64) {
    float total = 0;
    float sum = 0;
    for (int part = 0; part < split.parts && peak != minus_infinity(); ++part) {
      const float weight = power_of_two(split.log_sum[first + part] - peak);
      total += weight * split.out[(first + part) * head_size + dim];
      sum += weight;
    }
    store(type, out, static_cast<long long>(workgroup_x()) * head_size + dim,
          sum == 0 ? 0 : total / sum);
    if (dim == 0 && log_sum_exp != nullptr)
      log_sum_exp[workgroup_x()] = to_natural_log(peak + log_base_two(sum));
  }
}
