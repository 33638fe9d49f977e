#include "repro/case/fields.hpp"

#include <unordered_map>

#include "repro/case/access.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr int64_t int32_max = INT32_MAX;

bool has_other_batch(const Case& c) {
  return !c.seq_lens.empty() || !c.replay.empty() || !c.load.empty();
}
bool has_other_calls(const Case& c) {
  return !c.replay.empty() || c.decode_steps > 0 || c.duration > 0;
}

std::vector<Field> make_fields() {
  using namespace access;
  using namespace trait;
  using enum Field::Kind;
  const auto number = access::integer;
  const auto toggle = access::yes_no;
  const auto string = access::text;
  // clang-format off
  return {
    {"bs", "Shape", number(&Case::bs, 1, 1 << 20), "Sequences in the batch",
     {"batch", "batch-size", "num-seqs"}, batch | always_shown | fitted, has_other_batch},
    {"ctx", "Shape", number(&Case::ctx, 0, int32_max),
     "KV tokens in each sequence, query tokens included",
     {"ctx-len", "kv-len", "context", "context-len"},
     batch | always_shown | fitted, has_other_batch},
    {"qlen", "Shape", number(&Case::qlen, 0, int32_max), "Query tokens in each sequence",
     {"q-len", "query-len", "max-qlen"}, batch | always_shown | fitted, has_other_batch},
    {"seq-lens", "Shape", seq_lens(),
     "A ragged batch, in place of --bs, --ctx and --qlen; zeros are allowed", {}, batch},
    {"pad-bs", "Shape", number(&Case::pad_bs, 0, 1 << 20),
     "Pad the batch to N sequences with rows that have no context, as a captured graph does",
     {}, droppable},
    {"spare-seqs", "Shape", number(&Case::spare_seqs, 0, 1 << 20),
     "Make the index tensors N sequences longer than the batch, with stale entries there",
     {}, droppable | saved_in_dump},
    {"num-q-heads", "Shape", number(&Case::num_q_heads, 1, 4096), "Query heads",
     {"q-heads", "num-heads", "num-query-heads"}, fitted | droppable},
    {"num-kv-heads", "Shape", number(&Case::num_kv_heads, 1, 4096), "KV heads", {"kv-heads"},
     fitted | droppable},
    {"head-size", "Shape", number(&Case::head_size, 1, 4096), "Elements in a head", {"head-dim"},
     fitted | droppable},
    {"v-head-size", "Shape", number(&Case::v_head_size, 0, 4096),
     "Elements in a head of V and of the output; 0 is as --head-size", {"v-head-dim"},
     fitted | droppable | saved_in_dump},
    {"mla", "Shape", access::mla(),
     "Latent attention: one KV head, whose leading values are V. The defaults become "
     "--head-size 576, --v-head-size 512 and --block-size 1", {}, fitted | saved_in_dump},

    {"kv-dtype", "Types and layouts", choice(&Case::kv_dtype),
     "Type of K and V; auto is as Q, and fp8 is the target's own E4M3", {"kv-cache-dtype"},
     always_shown | fitted | saved_in_dump},
    {"dtype", "Types and layouts", query_type(), 
     "Type of Q and the output; an fp8 Q has one scale, and its output is bf16", {"q-dtype"},
     fitted | droppable},
    {"kv-scale", "Types and layouts", choice_or_auto(&Case::kv_scale),
     "What shares a scale in 8-bit K and V; auto is the kernel's own", {}, droppable},
    {"kv-layout", "Types and layouts", choice_or_auto(&Case::kv_layout),
     "Order of the elements in the cache; auto is the kernel's own", {"layout"},
     droppable | saved_in_dump},
    {"q-stride", "Types and layouts", number(&Case::q_stride, 0, int32_max),
     "Elements from one token of Q to the next; 0 is dense", {}, droppable | saved_in_dump},
    {"k-stride", "Types and layouts", number(&Case::k_stride, 0, int32_max),
     "Elements from one page of K to the next; 0 is dense", {}, droppable | saved_in_dump},
    {"v-stride", "Types and layouts", number(&Case::v_stride, 0, int32_max),
     "The same for V", {}, droppable | saved_in_dump},
    {"k-scale-stride", "Types and layouts", number(&Case::k_scale_stride, 0, int32_max),
     "The same for the scales of K", {}, droppable | saved_in_dump},
    {"v-scale-stride", "Types and layouts", number(&Case::v_scale_stride, 0, int32_max),
     "The same for the scales of V", {}, droppable | saved_in_dump},
    {"int64", "Types and layouts", int64(),
     "Pass these index tensors as 64-bit whatever the kernel takes, as a caller's mistake would",
     {}, droppable | saved_in_dump},

    {"softmax-scale", "Attention", access::real(&Case::softmax_scale, "X"),
     "What q.k is multiplied by; by default 1 / sqrt(head size)", {"sm-scale"},
     droppable | saved_in_dump},
    {"lse", "Attention", toggle(&Case::lse), "Ask for the log-sum-exp too, and judge it",
     {"return-lse"}, fitted | droppable | saved_in_dump},
    {"causal", "Attention", choice_or_auto(&Case::causal),
     "Mask later tokens; auto is the kernel's own, or yes where it can do both",
     {}, droppable | saved_in_dump},
    {"non-causal-seqs", "Attention", non_causal_seqs(),
     "Sequences, counted from 0, that are not causal although the rest are", {}, droppable},
    {"window", "Attention", number(&Case::window, 0, int32_max),
     "Sliding window: see only tokens less than N positions away; 0 is none", {"sliding-window"},
     droppable | saved_in_dump},
    {"soft-cap", "Attention", access::real(&Case::soft_cap),
     "Cap logits at X * tanh(logit / X); 0 is none", {"softcap", "logits-soft-cap"},
     droppable | saved_in_dump},
    {"alibi", "Attention", toggle(&Case::alibi), "Subtract a slope per head times the distance",
     {}, droppable},
    {"sinks", "Attention", toggle(&Case::sinks),
     "One extra logit per head, which takes probability and has no value", {}, droppable},
    {"kv-splits", "Attention", number(&Case::kv_splits, 1, 1024),
     "Split each sequence's KV into N parts, and merge them", {"num-kv-splits"},
     fitted | droppable},
    {"cp-ranks", "Attention", number(&Case::cp_ranks, 1, 1024),
     "Context parallelism: each sequence's tokens are dealt in turn to N ranks, --ctx to each",
     {"cp-world-size"}, fitted | droppable | saved_in_dump},
    {"cp-rank", "Attention", number(&Case::cp_rank, 0, 1023), "The one of --cp-ranks that is run",
     {}, droppable | saved_in_dump},

    {"block-size", "Pages", number(&Case::block_size, 1, 1 << 20), "Tokens in a page",
     {"page-size"}, fitted | droppable},
    {"num-blocks", "Pages", number(&Case::num_blocks, 1, int32_max),
     "Pages in the pool; it grows for listed ids, edges and poison", {"num-pages"},
     fitted | droppable},
    {"page-ids", "Pages", page_ids(),
     "Which pages are used; edges lie either side of ids 2^16 and 2^24 and of offsets 2^31 and "
     "2^32; listed ids are dealt to the sequences in order", {}, droppable},
    {"table-width", "Pages", number(&Case::table_width, 0, int32_max),
     "Entries in a row of the block table; 0 is as few as fit", {}, droppable},
    {"table-pad", "Pages", number(&Case::table_pad, INT32_MIN, int32_max),
     "What the unused entries of the block table hold", {}, droppable},
    {"straddle", "Pages", toggle(&Case::straddle), "Place each cache across a 4 GiB address line",
     {}, droppable},
    {"poison", "Pages", poison(),
     "Put NaN where a sound kernel takes nothing from; registers get random bits, and garbage is "
     "large finite values after each sequence's last token; all means every one but garbage",
     {}, droppable},

    {"n-repeat", "Calls", number(&Case::n_repeat, 1, int32_max),
     "Calls; Q and the block table are drawn anew for each, and the KV pool stays",
     {"repeat", "calls"}, none, has_other_calls},
    {"replay", "Calls", replay(), "One call for each of these shapes, in order", {}, batch},
    {"decode-steps", "Calls", number(&Case::decode_steps, 0, 1'000'000),
     "Call once, then N times with one more token appended to each sequence"},
    {"same-inputs", "Calls", toggle(&Case::same_inputs),
     "Give every call the same inputs, and compare the outputs bit for bit", {}, droppable},
    {"first-call", "Calls", number(&Case::first_call, 0, int32_max),
     "Start at call N, with the shape, the Q and the pages that it has in a longer run", {}, droppable},

    {"mix", "Stress", toggle(&Case::mix),
     "After call 0, draw each call's --bs, --ctx and --qlen from the seed, up to the case's own",
     {}, droppable},
    {"streams", "Stress", number(&Case::streams, 1, 64),
     "On a GPU, start the calls on N streams in turn, so that they overlap", {}, droppable},
    {"sync-every", "Stress", number(&Case::sync_every, 0, 256),
     "Wait for the GPU, and check, after every N calls; 0 is 4 for each of several streams, or 1",
     {}, droppable},
    {"graph", "Stress", toggle(&Case::graph),
     "On a GPU, capture a call's launches as a graph, and replay that", {}, droppable},
    {"duration", "Stress", access::real(&Case::duration, "SECONDS"),
     "Make calls for this long, in place of --n-repeat"},

    {"inputs", "Inputs", choice(&Case::inputs),
     "Pattern of Q, K and V; probes mixes flat rows with rows that each test one token",
     {}, droppable},
    {"seed", "Inputs", number(&Case::seed, 0, INT64_MAX), "Seed of the inputs",
     {}, droppable | circumstance},
    {"load", "Inputs", string(&Case::load, "DIR", path),
     "Run the .npy files in DIR, which set the shapes and types", {}, hashed},
    {"dump", "Inputs", string(&Case::dump, "DIR", path),
     "Write inputs, output and reference to DIR as .npy files: of the call at fault, or else the last",
     {}, circumstance},

    {"kernel", "Kernel", string(&Case::kernel, "FILE", path),
     "A binary, a library, a wheel, a folder, a Triton cache, builtin:NAME or specimen:NAME", {}, source | hashed},
    {"aiter", "Kernel", string(&Case::aiter, "DIR", path),
     "Choose the binary as AITER would, from a checkout, a package or a git repository",
     {}, source},
    {"git", "Kernel", string(&Case::git, "DIR", path), "Read --path from this git repository",
     {}, source},
    {"path", "Kernel", string(&Case::path, "FILE", Field::Kind::text),
     "The binary's path in --git or --aiter, as git diff prints it; in --aiter its name will do",
     {}, within_source},
    {"rev", "Kernel", string(&Case::rev, "REV", Field::Kind::text),
     "The revision of --aiter or --git", {"revision"}, within_source},
    {"high-precision", "Kernel", number(&Case::high_precision, 0, 2),
     "AITER's precision level: 1 chooses an _hp binary and 2 an _uhp one", {"hp"}},
    {"persistent", "Kernel", toggle(&Case::persistent), "With --aiter, choose the persistent kernel"},
    {"abi", "Kernel", string(&Case::abi, "FILE", path), "A description of how to launch the binary",
     {}, description | hashed},
    {"symbol", "Kernel", string(&Case::symbol, "NAME", Field::Kind::text),
     "The kernel to run, where there are several: a part of its name, mangled or not. NAME@PLACE "
     "also says which file of a folder or a wheel has it. In --aiter, a whole name finds its binary"},
    {"constants", "Kernel", constants(),
     "The compile-time constants of a Triton kernel that its cache does not record"},
    {"arch", "Kernel", arch(), "The target: by default the binary's, else the GPU's, else gfx950",
     {"chip"}},
    {"fit", "Kernel", toggle(&Case::fit),
     "Give each size and type that is not given a value that the binary takes, with a small shape"},

    {"device", "Device", device(),
     "Where to run; auto takes a GPU that can run the binary, else sim", {}, circumstance},
    {"placement", "Device", choice(&Case::placement), "Where tensors lie, against unmapped memory"},
    {"guard", "Device", guard(), "Guard only these tensors"},
    {"slack", "Device", number(&Case::slack, 0, int64_t{1} << 40),
     "Bytes of mapped memory between a guarded tensor and its guard"},
    {"timeout", "Device", access::real(&Case::timeout, "SECONDS"),
     "The limit for one call; by default scaled to the work, and 0 for none", {}, circumstance},
    {"schedule", "Device", choice_or_auto(&Case::schedule),
     "On sim, the order of waves and when loads land; auto is apart, or paced for a kernel that "
     "counts on it", {}, droppable},
    {"sim-checks", "Device", sim_checks(),
     "Checks that only sim can make, or all; they run anyway to explain a wrong output"},
    {"trace", "Device", number(&Case::trace, 0, 10'000),
     "On sim, show the last N instructions and the registers of the wave at fault"},

    {"check", "Check", choice(&Case::check),
     "sample checks that every row is written and finite, and the values of a sample of rows"},
    {"atol", "Check", access::real(&Case::atol, "X"),
     "Judge each element by |out - ref| <= atol + rtol * |ref|, in place of the default limits"},
    {"rtol", "Check", access::real(&Case::rtol, "X"), "See --atol"},
  };
  // clang-format on
}

}  // namespace

size_t Field::index() const { return this - fields().data(); }

std::string Field::key() const { return replaced(name, "-", "_"); }

void Field::set(Case& c, std::string_view text) const {
  try {
    access.parse(c, text);
  } catch (const UsageError& error) {
    throw UsageError("--{}: {}", name, error.what());
  }
  c.given.set(index());
}

void Field::reset(Case& c) const {
  set(c, default_value(c.mla));
  c.given.reset(index());
}

const std::string& Field::default_value(bool mla) const {
  const auto printed = [](bool with_mla) {
    Case c = default_case(with_mla);
    c.mla = false;  // The flag itself is off unless it is given.
    return texts_of(fields(), [&](const Field& each) { return each.get(c); });
  };
  static const auto plain = printed(false);
  static const auto latent = printed(true);
  return (mla ? latent : plain)[index()];
}

const std::vector<Field>& fields() {
  static const std::vector<Field> table = make_fields();
  return table;
}

const Field* find_field(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string, const Field*> index;
    for (const Field& each : fields()) {
      index[each.name] = &each;
      for (const std::string& alias : each.aliases) index[alias] = &each;
    }
    return index;
  }();
  const auto found = by_name.find(plain_name(name));
  return found == by_name.end() ? nullptr : found->second;
}

const Field& field(std::string_view name) {
  if (const Field* found = find_field(name)) return *found;
  if (plain_name(name) == "mtp") {
    throw UsageError("'mtp' means qlen - 1, qlen or qlen + 10, by who writes it; give qlen");
  }
  const std::vector<std::string> names = texts_of(fields(), &Field::name);
  throw UsageError("unknown field '{}'{}", name, suggestion(plain_name(name), names));
}

std::string reading_note(const Field& field, std::string_view typed) {
  const std::string word = lower(trim(typed));
  if (field.kind() != Field::Kind::integer || word.find_first_of("kmg") == std::string::npos ||
      word.find('i') != std::string::npos) {
    return "";
  }
  return fmt::format("read --{} {} as {}", field.name, trim(typed), parse_integer(typed));
}

}  // namespace pa
