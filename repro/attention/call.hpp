// Everything that one call reads, both as the kernel's tensors and as plain values.
#pragma once

#include <compare>
#include <vector>

#include "repro/attention/kv_cache.hpp"
#include "repro/attention/sequence.hpp"

namespace pa {

struct Call {
  const Problem& problem;
  const KvCache& cache;
  int64_t draw = 0;  ///< Seeds Q and the sample: the call's number, or 0 with `--same-inputs`.
  std::vector<Sequence> sequences;
  std::vector<float> slopes;  ///< By head; empty without ALiBi.
  std::vector<float> sinks;   ///< By head; empty without sinks.
  Tensors tensors;

  Batch batch() const {
    Batch lengths;
    for (const Sequence& sequence : sequences) lengths.push_back({sequence.qlen, sequence.ctx});
    return lengths;
  }

  void read_kv(Side side, const Sequence& sequence, int64_t kv_head, int64_t token,
               std::span<float> values) const {
    cache.read(side, sequence.pages[token / problem.block_size], kv_head,
               token % problem.block_size, values);
  }
};

/// One head of one query token.
struct RowId {
  int64_t sequence;
  int64_t token;
  int64_t head;

  auto operator<=>(const RowId&) const = default;
};

/// Where it lies in Q or in the output.
inline std::byte* row_of(const Tensor& tensor, const Sequence& sequence, int64_t token,
                         int64_t head) {
  return tensor.at((sequence.first_token + token) * tensor.strides[0] + head * tensor.strides[1]);
}

}  // namespace pa
