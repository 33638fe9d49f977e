#include "repro/attention/inputs.hpp"

#include <cmath>

#include "repro/attention/query.hpp"
#include "repro/attention/tensor_table.hpp"
#include "repro/tensors/random.hpp"
#include "support/memory_limit.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// One batch for each kind of call that there is, or for the largest.
std::vector<Batch> batches_of(const Problem& problem) {
  std::vector<Batch> batches;
  for (size_t number = 0; number < std::max<size_t>(problem.replay.size(), 1); ++number)
    batches.push_back(problem.batch(static_cast<int64_t>(number)));
  return batches;
}

Problem within_memory(Problem problem, PoolMaker maker) {
  // The host keeps a copy beside the device's, which may be host memory too.
  const double pool = maker == PoolMaker::host ? bytes_of_used_pages(problem) : 0;
  require_host_memory(2 * (bytes_of_a_call(problem) + pool));
  return problem;
}

/// The geometric sequence of the ALiBi paper, from 2^(-8/heads) down to 2^-8.
std::vector<float> alibi_slopes(int64_t heads) {
  std::vector<float> slopes(heads);
  for (int64_t head = 0; head < heads; ++head) {
    slopes[head] = static_cast<float>(
        std::exp2(-8 * static_cast<double>(head + 1) / static_cast<double>(heads)));
  }
  return slopes;
}

/// From 0 to 15, in order from a random head, so that some sinks are slight and some dominate.
std::vector<float> sink_logits(const Problem& problem) {
  std::vector<float> sinks(problem.num_q_heads);
  const int64_t shift = Random(problem.seed, Stream::sinks).below(problem.num_q_heads);
  for (int64_t head = 0; head < problem.num_q_heads; ++head) {
    const auto rank = static_cast<float>((head + shift) % problem.num_q_heads);
    sinks[head] = 15 * (rank + 0.5F) / static_cast<float>(problem.num_q_heads);
  }
  return sinks;
}

/// The index tensors go on as an earlier, larger batch left them: each spare sequence has one
/// token, in a row that Q no longer has.
std::vector<Sequence> with_spare_sequences(const Call& call) {
  std::vector<Sequence> sequences = call.sequences;
  const int64_t tokens = query_tokens_in(call.batch());
  for (int64_t i = 0; i < call.problem.spare_seqs; ++i)
    sequences.push_back({1, 1, tokens + i, call.problem.causal, {0}, call.problem.cp_ranks});
  return sequences;
}

}  // namespace

void require_host_memory(double needed) {
  if (const uint64_t limit = memory_limit(); needed > static_cast<double>(limit)) {
    throw ToolError("the case is larger than memory: it needs about {}, and may use {}",
                    human_bytes(static_cast<uint64_t>(std::min(needed, 0x1p63))),
                    human_bytes(limit));
  }
}

double bytes_of_a_call(const Problem& problem) {
  const auto width = static_cast<double>(
      std::max(problem.table_width, ceil_div(problem.largest_shape().ctx, problem.block_size)));
  const int64_t widest_head = std::max(problem.head_size, problem.v_size());
  const auto row = static_cast<double>(
      std::max(problem.q_stride, problem.num_q_heads * widest_head) * size_of(problem.out_type()));
  double largest = 1;
  for (const Batch& batch : batches_of(problem)) {
    const auto tokens = static_cast<double>(query_tokens_in(batch));
    if (tokens > INT32_MAX) throw UsageError("a batch has more than 2^31 - 1 query tokens");
    const auto table_rows = static_cast<double>(std::ssize(batch) + problem.spare_seqs);
    largest = std::max(largest, 2 * tokens * row + 16 * width * table_rows);
  }
  return largest;
}

double bytes_of_used_pages(const Problem& problem) {
  double pages = 0;
  for (const Batch& batch : batches_of(problem)) {
    for (const SeqLen& sequence : batch)
      pages +=
          static_cast<double>(ceil_div(sequence.kv + problem.decode_steps, problem.block_size));
  }
  if (problem.replay.empty() && problem.decode_steps == 0 && !problem.same_inputs)
    pages *= static_cast<double>(problem.calls());
  if (const auto& ids = problem.pool.page_ids.ids; !ids.empty())
    pages = std::min(pages, static_cast<double>(ids.size()));
  const int64_t stored = problem.head_size + (problem.mla ? 0 : problem.v_size());
  const auto page = static_cast<double>(problem.block_size * problem.num_kv_heads * stored *
                                        size_of(problem.kv_type));
  return std::min(pages, static_cast<double>(problem.pool.pages())) * page;
}

Inputs::Inputs(Problem problem, const Dump* loaded, PoolMaker maker)
    : problem_(within_memory(std::move(problem), maker)),
      loaded_(loaded),
      dealer_(problem_),
      cache_(problem_, maker) {
  if (loaded_ != nullptr) loaded_->fill(cache_);
}

Call Inputs::outline(int64_t number) const {
  Call call{.problem = problem_,
            .cache = cache_,
            .draw = problem_.same_inputs ? 0 : number,
            .tensors = cache_.tensors()};
  const Batch batch = problem_.batch(number);
  PageLists pages = dealer_.deal(call.draw);
  int64_t tokens = 0;
  for (const SeqLen& lengths : batch) {
    const auto index = std::ssize(call.sequences);
    const bool causal =
        problem_.causal && !std::ranges::binary_search(problem_.non_causal_seqs, index);
    call.sequences.push_back({lengths.q, lengths.kv, tokens, causal, std::move(pages[index]),
                              problem_.cp_ranks, problem_.cp_rank});
    tokens += lengths.q;
  }
  if (problem_.alibi) call.slopes = alibi_slopes(problem_.num_q_heads);
  if (problem_.sinks) call.sinks = sink_logits(problem_);

  for (const auto& [name, spec] : tensor_specs(problem_, batch)) {
    if (call.tensors.contains(name)) continue;  // The cache's.
    call.tensors[name] =
        make_tensor(name, is_output(name) ? Buffer::Role::output : Buffer::Role::input, spec);
  }
  if (loaded_ != nullptr) loaded_->fill(call);
  fill_indices(call);
  if (problem_.alibi) encode(Element::fp32, call.slopes, call.tensors.at("alibi_slopes").at(0));
  if (problem_.sinks) encode(Element::fp32, call.sinks, call.tensors.at("sinks").at(0));
  return call;
}

void Inputs::stock_pool(const Call& call, int threads) {
  if (loaded_ == nullptr)
    cache_.prepare(dealer_.pages_to_generate(call.sequences, call.draw), threads);
}

bool Inputs::can_fill_ahead() const {
  return loaded_ != nullptr || (cache_.maker() == PoolMaker::device && problem_.has_steady_pool());
}

void Inputs::fill(Call& call, int threads) const {
  for (const std::string& name : outputs_of(problem_)) mark_unwritten(call.tensors.at(name));
  if (loaded_ != nullptr) return;
  const Tensor& q = call.tensors.at("Q");
  // Between the tokens of a strided Q lie other tensors' values, which a sound kernel skips.
  if (problem_.q_stride > 0) std::ranges::fill(q.buffer->bytes(), std::byte{0x44});
  fill_query(call, threads);
}

void Inputs::set_tails_clean(const Call& call, bool are_clean, int threads) {
  PageUse last_pages;
  for (const Sequence& sequence : call.sequences) {
    const int64_t tokens = sequence.ctx % problem_.block_size;
    if (tokens == 0) continue;
    last_pages.push_back({static_cast<int32_t>(sequence.pages.back()),
                          static_cast<int32_t>(are_clean ? problem_.block_size : tokens)});
  }
  cache_.prepare(last_pages, threads);
}

void Inputs::fill_indices(const Call& call) const {
  const int64_t width = call.tensors.at("block_table").shape[1];
  std::map<std::string, std::vector<int64_t>> lists{
      {"qo_indptr", {0}}, {"kv_indptr", {0}}, {"global_kv_indptr", {0}}};
  std::vector<int64_t>& table = lists["block_table"];
  std::vector<int64_t>& packed_pages = lists["kv_indices"];
  for (const Sequence& sequence : with_spare_sequences(call)) {
    table.insert(table.end(), sequence.pages.begin(), sequence.pages.end());
    table.insert(table.end(), width - std::ssize(sequence.pages), problem_.table_pad);
    packed_pages.insert(packed_pages.end(), sequence.pages.begin(), sequence.pages.end());
    lists["kv_indptr"].push_back(std::ssize(packed_pages));
    lists["qo_indptr"].push_back(sequence.first_token + sequence.qlen);
    lists["context_lens"].push_back(sequence.ctx);
    lists["causal"].push_back(sequence.causal ? 1 : 0);
    lists["last_page_lens"].push_back((sequence.ctx - 1) % problem_.block_size + 1);
    lists["global_kv_indptr"].push_back(std::ssize(packed_pages) * sequence.ranks);
  }
  if (loaded_ != nullptr) table = loaded_->block_table();
  for (const auto& [name, values] : lists) {
    if (call.tensors.contains(name)) set_indices(call.tensors.at(name), values);
  }
}

}  // namespace pa
