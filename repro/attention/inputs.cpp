#include "repro/attention/inputs.hpp"

#include <cmath>

#include "repro/attention/query.hpp"
#include "repro/tensors/random.hpp"
#include "support/memory_limit.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// AITER's script sizes its block table for 16,384 tokens in pages of 16.
constexpr int64_t script_table_width = 1024;

/// Refuses at once what would otherwise end, minutes later, with the kernel's out-of-memory killer.
void require_memory(const Case& c) {
  double largest_call = 0;
  double pages = 0;
  const int64_t distinct = c.replay.empty() ? 1 : c.calls();
  for (int64_t number = 0; number < distinct; ++number) {
    double tokens = 0;
    double own_pages = 0;
    const auto batch = c.batch(number);
    for (const SeqLen& sequence : batch) {
      tokens += static_cast<double>(sequence.q);
      own_pages += static_cast<double>(ceil_div(sequence.kv + c.decode_steps, c.block_size));
    }
    if (tokens > INT32_MAX) throw UsageError("a batch has more than 2^31 - 1 query tokens");
    const auto width =
        static_cast<double>(std::max(c.table_width, ceil_div(c.largest_shape().ctx, c.block_size)));
    const auto row =
        static_cast<double>(std::max(c.q_stride, c.num_q_heads * c.head_size) * bytes_in(c.dtype));
    largest_call =
        std::max(largest_call, 2 * tokens * row + 16 * width * static_cast<double>(batch.size()));
    const bool redraws = c.replay.empty() && c.decode_steps == 0 && !c.same_inputs;
    pages += own_pages * static_cast<double>(redraws ? c.calls() : 1);
  }
  if (c.page_ids.mode == PageIds::Mode::edges || !c.page_ids.ids.empty()) {
    pages = std::min(pages, static_cast<double>(c.page_ids.ids.size() + 12));
  }
  const auto page =
      static_cast<double>(2 * c.block_size * c.num_kv_heads * c.head_size * bytes_in(c.kv_dtype));
  // The host keeps a copy beside the device's, which may be host memory too.
  const double needed =
      2 * (largest_call + std::min(pages, static_cast<double>(c.num_blocks)) * page);
  if (const uint64_t limit = memory_limit(); needed > static_cast<double>(limit)) {
    throw ToolError("the case is larger than memory: it needs about {}, and may use {}",
                    human_bytes(static_cast<uint64_t>(std::min(needed, 0x1p63))),
                    human_bytes(limit));
  }
}

Case with_pool(Case c, int64_t pages) {
  c.num_blocks = pages;
  require_memory(c);
  return c;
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
std::vector<float> sink_logits(const Case& c) {
  std::vector<float> sinks(c.num_q_heads);
  const int64_t shift = Random(c.seed, Stream::sinks).below(c.num_q_heads);
  for (int64_t head = 0; head < c.num_q_heads; ++head) {
    const auto rank = static_cast<float>((head + shift) % c.num_q_heads);
    sinks[head] = 15 * (rank + 0.5F) / static_cast<float>(c.num_q_heads);
  }
  return sinks;
}

}  // namespace

Inputs::Inputs(const Case& c, InputOptions options)
    : options_(std::move(options)),
      dealer_(c, options_.largest_pool),
      case_(with_pool(c, dealer_.pool_pages())),
      cache_(case_) {
  if (options_.capture != nullptr) options_.capture->fill(cache_);
}

Call Inputs::outline(int64_t number) const {
  const Case& c = case_;
  Call call{
      .c = c, .cache = cache_, .draw = c.same_inputs ? 0 : number, .tensors = cache_.tensors()};
  PageLists pages = dealer_.deal(call.draw);
  int64_t tokens = 0;
  for (const SeqLen& lengths : c.batch(number)) {
    const auto index = std::ssize(call.sequences);
    const bool causal =
        c.causal == Causal::yes && !std::ranges::binary_search(c.non_causal_seqs, index);
    call.sequences.push_back({lengths.q, lengths.kv, tokens, causal, std::move(pages[index])});
    tokens += lengths.q;
  }
  if (c.alibi) call.slopes = alibi_slopes(c.num_q_heads);
  if (c.sinks) call.sinks = sink_logits(c);

  const Element type = element_of(c.dtype);
  const Dims shape{tokens, c.num_q_heads, c.head_size};
  call.tensors["Q"] =
      make_tensor("Q", type, Buffer::Role::input, shape,
                  {std::max(c.q_stride, c.num_q_heads * c.head_size), c.head_size, 1});
  call.tensors["O"] = make_tensor("O", type, Buffer::Role::output, shape);
  if (options_.capture != nullptr) options_.capture->fill(call);
  add_indices(call);
  for (const auto& [name, values] :
       {std::pair("alibi_slopes", &call.slopes), {"sinks", &call.sinks}}) {
    if (values->empty()) continue;
    call.tensors[name] = make_tensor(name, Element::fp32, Buffer::Role::input, {c.num_q_heads});
    encode(Element::fp32, *values, call.tensors[name].at(0));
  }
  return call;
}

void Inputs::fill(Call& call) {
  mark_unwritten(call.tensors.at("O"));
  if (options_.capture != nullptr) return;
  cache_.prepare(dealer_.pages_to_generate(call.sequences, call.draw), options_.threads);
  const Tensor& q = call.tensors.at("Q");
  // Between the tokens of a strided Q lie other tensors' values, which a sound kernel skips.
  if (case_.q_stride > 0) std::ranges::fill(q.buffer->bytes(), std::byte{0x44});
  fill_query(call, q, options_.threads);
}

int64_t Inputs::table_width(const Call& call) const {
  if (case_.table_width > 0) return case_.table_width;
  int64_t width = case_.placement == Placement::torch ? script_table_width : 1;
  for (const Sequence& sequence : call.sequences)
    width = std::max<int64_t>(width, std::ssize(sequence.pages));
  return width;
}

void Inputs::set_indices(Call& call, const std::string& name, const Dims& shape,
                         std::span<const int64_t> values) const {
  const bool wide = std::ranges::count(options_.int64_tensors, name) > 0;
  call.tensors[name] =
      make_index_tensor(name, wide ? Element::int64 : Element::int32, shape, values);
}

void Inputs::add_indices(Call& call) const {
  const int64_t width = table_width(call);
  std::vector<int64_t> table;
  std::map<std::string, std::vector<int64_t>> lists{{"qo_indptr", {0}}, {"kv_indptr", {0}}};
  std::vector<int64_t>& packed_pages = lists["kv_indices"];
  for (const Sequence& sequence : call.sequences) {
    table.insert(table.end(), sequence.pages.begin(), sequence.pages.end());
    table.insert(table.end(), width - std::ssize(sequence.pages), case_.table_pad);
    packed_pages.insert(packed_pages.end(), sequence.pages.begin(), sequence.pages.end());
    lists["kv_indptr"].push_back(std::ssize(packed_pages));
    lists["qo_indptr"].push_back(sequence.first_token + sequence.qlen);
    lists["context_lens"].push_back(sequence.ctx);
    lists["causal"].push_back(sequence.causal ? 1 : 0);
  }
  if (options_.capture != nullptr) table = options_.capture->block_table();
  set_indices(call, "block_table", {std::ssize(call.sequences), width}, table);
  for (const auto& [name, values] : lists) set_indices(call, name, {std::ssize(values)}, values);
}

}  // namespace pa
