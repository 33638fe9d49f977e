#include "repro/case/dumped_case.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "repro/case/fields.hpp"
#include "repro/case/record.hpp"
#include "repro/case/spelling.hpp"
#include "support/files.hpp"
#include "support/json_depth.hpp"
#include "support/parallel.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

std::string case_file(const std::string& folder) { return folder + "/case.json"; }

/// NumPy's own types speak for themselves. Two raw bytes are bf16, and one is some fp8.
std::optional<DType> type_of(const NpyArray& array, DType asked) {
  if (array.element_bytes == 4 && array.kind == 'f') return DType::fp32;
  if (array.element_bytes == 2) return array.kind == 'f' ? DType::fp16 : DType::bf16;
  if (array.element_bytes != 1) return std::nullopt;
  if (array.kind == 'i') return DType::int8;
  return is_8_bit(asked) ? asked : DType::fp8;
}

/// The case of case.json, in which only what the file holds is given.
Case saved_case(const Dump& dump) {
  const std::string path = case_file(dump.folder());
  if (!std::filesystem::exists(path)) return {};
  try {
    const std::string text = read_text_file(path);
    if (is_nested_too_deeply(text)) throw UsageError("it is nested too deeply");
    return case_from_json(Json::parse(text));
  } catch (const std::exception& error) {
    throw UsageError("--load: {}: {}", path, error.what());
  }
}

/// True when `asked`, which may be `auto` or plain `fp8`, can mean the type `found`.
bool can_mean(DType asked, DType found, DType query_type) {
  if (asked == DType::automatic) return found == query_type;
  const bool is_e4m3 = found == DType::fp8_e4m3 || found == DType::fp8_e4m3fnuz;
  return asked == found || (asked == DType::fp8 && is_e4m3);
}

/// False for a flag that was not given, or that leaves the choice open.
bool has_chosen(const Field& flag, const Case& c) {
  const bool is_open = flag.get(c) == "auto" || (flag.name == "table-width" && c.table_width == 0);
  return flag.is_given(c) && !is_open;
}

void take_saved_fields(Case& c, const Case& saved) {
  const Case typed = c;
  for (const Field& each : fields()) {
    if (each.has(trait::saved_in_dump) && !has_chosen(each, typed) && each.is_given(saved))
      each.set(c, each.get(saved));
  }
  if (c.kv_dtype == DType::fp8 && is_8_bit(saved.kv_dtype)) c.kv_dtype = saved.kv_dtype;
  const bool leaves_fp8_open = c.dtype == DType::fp8 || !field("dtype").is_given(c);
  if (leaves_fp8_open && is_8_bit(saved.dtype)) c.dtype = saved.dtype;
}

void take_query(Case& c, const Dump& dump) {
  const NpyArray& q = dump.array("Q");
  const auto type = type_of(q, c.dtype);
  if (q.shape.size() != 3) dump.refuse("Q", "its shape should be (tokens, heads, head size)");
  if (!type || type == DType::int8) {
    dump.refuse("Q", "it should hold float32, float16, bf16 as uint16, or fp8 as uint8");
  }
  c.dtype = *type;
  field("num-q-heads").set(c, std::to_string(q.shape[1]));
  field("head-size").set(c, std::to_string(q.shape[2]));
}

void take_batch(Case& c, const Dump& dump) {
  const int64_t tokens = dump.array("Q").shape[0];
  const auto lengths = dump.integers("context_lens", 1);
  const auto count = std::ssize(lengths) - c.spare_seqs;
  if (count <= 0) dump.refuse("context_lens", "it is empty");
  std::vector<int64_t> starts;
  if (dump.has("qo_indptr")) {
    starts = dump.integers("qo_indptr", 1);
    starts.resize(std::max<int64_t>(std::ssize(starts) - c.spare_seqs, 0));
  } else {
    for (int64_t i = 0; i <= count; ++i) starts.push_back(i * (tokens / count));
  }
  if (std::ssize(starts) != count + 1 || starts[0] != 0 || starts.back() != tokens ||
      !std::ranges::is_sorted(starts)) {
    dump.refuse("qo_indptr",
                fmt::format("it must rise from 0 to Q's {} tokens in {} steps", tokens, count));
  }
  c.seq_lens.clear();
  c.pad_bs = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (lengths[i] < 0) dump.refuse("context_lens", "a length is negative");
    c.seq_lens.push_back({starts[i + 1] - starts[i], lengths[i]});
  }
}

void take_masks(Case& c, const Dump& dump) {
  if (!dump.has("causal")) return;
  auto causal = dump.integers("causal", 1);
  if (std::ssize(causal) != std::ssize(c.seq_lens) + c.spare_seqs)
    dump.refuse("causal", "it needs one value for each sequence");
  causal.resize(c.seq_lens.size());
  c.non_causal_seqs.clear();
  for (int64_t i = 0; i < std::ssize(causal); ++i) {
    if (causal[i] == 0) c.non_causal_seqs.push_back(i);
  }
  const bool none = c.non_causal_seqs.size() == causal.size();
  c.causal = none ? Causal::no : Causal::yes;
  if (none) c.non_causal_seqs.clear();
}

void take_cache(Case& c, const Dump& dump) {
  const Dims& k = dump.array("K").shape;
  const auto type = type_of(dump.array("K"), c.kv_dtype);
  if (!type || (k.size() != 4 && k.size() != 5))
    dump.refuse("K", "its type or shape is no cache's");
  if (c.mla && k.size() != 4) dump.refuse("K", "its shape should be (pages, slots, 1, head size)");
  if (!c.mla && type_of(dump.array("V"), c.kv_dtype) != type)
    dump.refuse("V", "its type differs from K's");
  const bool holds_its_scales = c.kv_layout && is_packed(*c.kv_layout);
  c.kv_dtype = *type;
  size_t head_axis = 1;
  size_t slot_axis = 2;
  if (k.size() == 5) {
    c.kv_layout = dump.array("V").shape.size() == 5 ? KvLayout::aiter : KvLayout::vllm_v0;
    slot_axis = 3;
  } else if (c.kv_layout != KvLayout::head_major) {
    if (c.kv_layout != KvLayout::interleaved && !holds_its_scales) c.kv_layout = KvLayout::plain;
    std::swap(head_axis, slot_axis);
  }
  field("num-blocks").set(c, std::to_string(k[0]));
  field("num-kv-heads").set(c, std::to_string(k[head_axis]));
  field("block-size").set(c, std::to_string(k[slot_axis]));
  if (!c.mla && k.size() == 4 && dump.array("V").shape.size() == 4) {
    const int64_t v_size = dump.array("V").shape[3];
    if (v_size != c.v_size()) field("v-head-size").set(c, std::to_string(v_size));
  }
  if (!is_8_bit(c.kv_dtype) || holds_its_scales) return;
  const int64_t scales = element_count(dump.array("k_scale").shape);
  c.kv_scale = scales == 1 ? KvScale::tensor : KvScale::token;
  if (scales > 1 && c.block_size > 1 && scales == c.num_blocks * c.num_kv_heads) {
    c.kv_scale = KvScale::page;
  }
}

void take_table(Case& c, const Dump& dump) {
  const Dims& table = dump.array("block_table").shape;
  if (table.size() != 2 || table[0] != std::ssize(c.seq_lens) + c.spare_seqs || table[1] < 1) {
    dump.refuse("block_table", "it needs one row for each sequence");
  }
  c.table_width = table[1];
}

void refuse_what_files_rule_out(const Case& c, const Dump& dump) {
  const auto is_in_pages = [](Poison what) {
    return what != Poison::registers && what != Poison::scratch;
  };
  if (c.page_ids != PageIds() || std::ranges::any_of(c.poison, is_in_pages)) {
    throw UsageError(
        "--load takes the pages as they are, so --page-ids and --poison cannot change them");
  }
  if (std::error_code error; std::filesystem::equivalent(dump.folder(), c.dump, error)) {
    throw UsageError("--dump would replace the files that --load reads; give another folder");
  }
}

/// A file of floats says its own type, but integers may be the bits of any.
void refuse_other_saved_types(const Case& saved, const Case& loaded, const Dump& dump) {
  // A flag may say which fp8 the bytes are.
  const auto is_fp8 = [](DType type) { return is_8_bit(type) && type != DType::int8; };
  const auto check = [&](const char* flag, const char* name, DType found, DType said) {
    if (!field(flag).is_given(saved) || dump.array(name).kind == 'f') return;
    if ((is_fp8(said) && is_fp8(found)) || can_mean(said, found, loaded.dtype)) return;
    dump.refuse(name, fmt::format("it would be read as {}, and case.json says {}", name_of(found),
                                  name_of(said)));
  };
  check("dtype", "Q", loaded.dtype, saved.dtype);
  check("kv-dtype", "K", loaded.kv_dtype, saved.kv_dtype);
}

void refuse_contradictions(const Case& typed, const Case& loaded) {
  for (const Field& each : fields()) {
    const std::string found = each.get(loaded);
    bool contradicts = has_chosen(each, typed) && each.get(typed) != found;
    if (each.name == "kv-dtype" || each.name == "dtype") {
      contradicts = each.is_given(typed) && !can_mean(parse_enum<DType>(each.get(typed)),
                                                      parse_enum<DType>(found), loaded.dtype);
    }
    if (!contradicts) continue;
    throw UsageError("--{} {} contradicts the files of --load, which have {}", each.name,
                     each.get(typed), found.empty() ? "none" : found);
  }
}

/// Most of a pool is often zeros, which are far quicker to recognise than to hash.
std::string sparse_sha256(ByteView bytes, int threads) {
  static const Bytes zeros(64 * KiB);
  std::vector<std::string> parts(ceil_div(bytes.size(), zeros.size()));
  parallel_for(std::ssize(parts), threads, [&](int64_t i) {
    const ByteView rest = bytes.subspan(i * zeros.size());
    const ByteView part = rest.first(std::min(rest.size(), zeros.size()));
    if (std::memcmp(part.data(), zeros.data(), part.size()) != 0) parts[i] = sha256(part);
  });
  return sha256(bytes_of(join(parts, "\n")));
}

}  // namespace

Case case_of_dump(Case c, const Dump& dump) {
  refuse_what_files_rule_out(c, dump);
  const Case typed = c;
  const Case saved = saved_case(dump);
  take_saved_fields(c, saved);
  take_query(c, dump);
  take_batch(c, dump);
  take_masks(c, dump);
  take_cache(c, dump);
  take_table(c, dump);
  c.alibi = dump.has("alibi_slopes");
  c.sinks = dump.has("sinks");
  refuse_other_saved_types(saved, c, dump);
  refuse_contradictions(typed, c);
  validate(c);
  return c;
}

void save_dumped_case(const std::string& folder, const Case& c) {
  write_file(case_file(folder), json_line(case_to_json(c)) + "\n");
}

std::string dump_sha256(const std::string& folder, int threads) {
  std::string hashes;
  if (std::filesystem::exists(case_file(folder)))
    hashes = sha256(bytes_of(read_file(case_file(folder))));
  for (const auto& [name, path] : input_files_in(folder)) {
    hashes += name + sparse_sha256(Mapping::of_file(path).bytes(), threads);
  }
  return sha256(bytes_of(hashes));
}

}  // namespace pa
