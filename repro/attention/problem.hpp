// A case as one kernel runs it on one chip. Nothing in it is left to choose: family/resolve.hpp
// makes it, and the inputs, the reference and the check take it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "repro/attention/workload.hpp"
#include "repro/tensors/element.hpp"

namespace pa {

enum class KvScale { token, tensor, page };
enum class KvLayout { aiter, plain, interleaved, head_major, vllm_v0, ds32, mla_v4 };

/// These keep a head in three parts, with its scales among them. See packed_head.hpp.
constexpr bool is_packed(KvLayout layout) {
  return layout == KvLayout::ds32 || layout == KvLayout::mla_v4;
}

struct PageIds {
  enum class Mode { random, sequential, edges, listed };
  Mode mode = Mode::random;
  std::vector<int64_t> ids;
  bool operator==(const PageIds&) const = default;
};

/// The pages that K and V have, and how sequences draw from them.
struct PagePool {
  PageIds page_ids;  ///< For `edges` too, it has the ids.
  int64_t lowest_page = 0;
  int64_t shared_pages = 0;
  int64_t private_pages = 0;       ///< After those: for pages that must have one user.
  std::vector<std::string> notes;  ///< What `edges` could not reach, for the record.

  int64_t pages() const { return shared_pages + private_pages; }
};

struct Problem : Workload {
  Element q_type = Element::bf16;
  Element kv_type = Element::bf16;
  KvLayout kv_layout = KvLayout::plain;
  std::optional<KvScale> kv_scale;  ///< Only 8-bit types have one, and not when packed.
  bool causal = true;

  PagePool pool;
  int64_t least_table_width = 1;
  int64_t table_multiple = 1;  ///< Of which the table's width is one, unless that was given.
  std::vector<std::string>
      int64_tensors;                  ///< Those that the kernel takes so, and those of `int64`.
  std::optional<double> error_limit;  ///< The description's, for a row.
  bool is_loaded = false;             ///< The values come from files, and not from the seed.

  Element out_type() const { return size_of(q_type) == 1 ? Element::bf16 : q_type; }
  bool packs_q() const { return kv_layout == KvLayout::mla_v4; }
};

}  // namespace pa
