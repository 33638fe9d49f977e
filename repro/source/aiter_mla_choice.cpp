// As aiter/mla.py and asm_mla.cu choose from mla_asm.csv. A shape has a row of its own, under a
// padded query length. gfx950 sends some persistent shapes to the row of a wider kernel instead,
// and a multiple of 16 heads that has neither is folded into sequences of 16. Trying these in order
// also serves older tables, which lack the wider kernels.
#include <algorithm>

#include "repro/case/refusal.hpp"
#include "repro/source/aiter_choice.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// The two columns of a row that stand for a shape.
struct MlaShape {
  int64_t heads;
  int64_t qlen;  ///< In a row, 0 for any.
};

class MlaChooser {
 public:
  /// `wanted` has every column of the key but those of the shape.
  MlaChooser(const AiterTable& table, AiterTable::Row wanted, const std::string& arch)
      : table_(table),
        wanted_(std::move(wanted)),
        is_persistent_(wanted_.at("ps") == "1"),
        is_fp8_(wanted_.at("qType") == "fp8"),
        is_bf16_(wanted_.at("kvType") == "bf16"),
        has_wide_kernels_(is_persistent_ && arch == "gfx950") {}

  const AiterTable::Row* find(MlaShape shape) const {
    for (const MlaShape key : keys_for(shape)) {
      AiterTable::Row wanted = wanted_;
      wanted["Gqa"] = std::to_string(key.heads);
      wanted["qSeqLen"] = std::to_string(key.qlen);
      if (shape.qlen == 1) wanted["causal"] = "1";
      if (const auto* row = table_.find(wanted)) return row;
      wanted["causal"] = "0";  // Older tables have this for the masked kernels too.
      if (const auto* row = table_.find(wanted)) return row;
    }
    return nullptr;
  }

 private:
  std::vector<MlaShape> keys_for(MlaShape shape) const {
    std::vector<MlaShape> keys{own_key(shape)};
    if (const auto wide = wide_key(shape)) keys.insert(is_bf16_ ? keys.begin() : keys.end(), *wide);
    if (is_persistent_ && shape.heads % 16 == 0 && shape.heads > 16 && shape.heads <= 128)
      std::ranges::copy(keys_for({16, shape.qlen}), std::back_inserter(keys));
    return keys;
  }

  MlaShape own_key(MlaShape shape) const {
    const auto [heads, qlen] = shape;
    if (heads == 128) return {heads, 0};
    const bool has_own_qlen = is_fp8_ ? qlen <= 2 : qlen == 1 && !is_persistent_;
    if (heads == 16 && !has_own_qlen) return {heads, qlen <= 4 ? 4 : 8};
    if (is_bf16_ && !is_persistent_ && (heads == 32 || (heads == 64 && qlen > 1)))
      return {heads, 0};
    return shape;
  }

  std::optional<MlaShape> wide_key(MlaShape shape) const {
    const auto [heads, qlen] = shape;
    const int64_t rows = heads * qlen;
    if (has_wide_kernels_ && is_bf16_) {
      if ((rows >= 128 || heads > 64) && heads != 48) return MlaShape{32, 4};
      if (rows >= 64 || heads >= 16) return MlaShape{64, 1};
    }
    const bool is_power_of_two = heads == 16 || heads == 32 || heads == 64 || heads == 128;
    if (has_wide_kernels_ && is_fp8_ && is_power_of_two && rows > 32)
      return rows <= 64 || (heads == 32 && qlen == 3) ? MlaShape{16, 4} : MlaShape{32, 4};
    return std::nullopt;
  }

  const AiterTable& table_;
  AiterTable::Row wanted_;
  bool is_persistent_;
  bool is_fp8_;
  bool is_bf16_;  ///< Both Q and the cache.
  bool has_wide_kernels_;
};

const AiterTable::Row* find_mla_row(const AiterTable& table, const Case& c, int64_t qlen,
                                    const std::string& arch) {
  const auto digit = [](bool truth) { return truth ? "1" : "0"; };
  AiterTable::Row wanted{
      {"qType", table_type(c.dtype, c)},
      {"kvType", c.kv_layout == KvLayout::ds32 ? "byte" : table_type(c.kv_dtype, c)}};
  if (is_mla_v4(c)) return table.find(wanted);  // Its table has one kernel for every shape.
  wanted.insert({{"prefill", digit(!c.mla)}, {"causal", digit(c.causal != Causal::no)}});
  if (!c.mla) {
    wanted["ps"] = "1";
    return table.find(wanted);
  }
  wanted.insert({{"ps", digit(c.persistent)},
                 {"lse", digit(c.lse && c.persistent)},
                 {"cprr", digit(c.cp_ranks > 1)}});
  return MlaChooser(table, wanted, arch).find({c.num_q_heads, qlen});
}

}  // namespace

std::string choose_mla_kernel(const AiterTable& table, const Case& c, int64_t qlen,
                              const std::string& arch) {
  if (const auto* row = find_mla_row(table, c, qlen, arch)) return row->at("co_name");
  std::vector<std::string> wishes{"Q in " + table_type(c.dtype, c),
                                  "KV in " + table_type(c.kv_dtype, c),
                                  count_of(c.num_q_heads, "head"), fmt::format("qlen {}", qlen)};
  if (c.causal == Causal::no) wishes.emplace_back("no mask");
  if (c.lse) wishes.emplace_back("--lse");
  if (c.cp_ranks > 1) wishes.emplace_back("--cp-ranks");
  throw Refusal(
      fmt::format("AITER has no {}MLA kernel on {} for {}{}", c.persistent ? "persistent " : "",
                  arch, prose_list(wishes), c.persistent ? "" : "; it has more with --persistent"),
      {"dtype", "kv_dtype", "gqa", "qlen"});
}

bool is_mla_row_reached(const AiterTable& table, const AiterTable::Row& row,
                        const std::string& arch) {
  AiterTable::Row key = row;
  key.erase("knl_name");
  key.erase("co_name");
  if (key["prefill"] == "1") return true;
  const MlaChooser chooser(table, key, arch);
  for (const int64_t heads : {8, 16, 32, 64, 128}) {
    for (const int64_t qlen : {1, 2, 3, 4, 8}) {
      // Of two rows with one key the launcher may take either, so keys are what is compared.
      const auto* found = chooser.find({heads, qlen});
      if (found != nullptr && std::ranges::includes(*found, key)) return true;
    }
  }
  return false;
}

}  // namespace pa
