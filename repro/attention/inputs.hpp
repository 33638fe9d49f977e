// The inputs of each call of a case. The same case gives the same bytes on every machine.
#pragma once

#include <optional>

#include "repro/attention/call.hpp"
#include "repro/attention/dump.hpp"
#include "repro/attention/page_table.hpp"

namespace pa {

struct InputOptions {
  std::vector<std::string> int64_tensors;  ///< Index tensors that the kernel takes as int64.
  uint64_t largest_pool = 0;               ///< How far `--page-ids edges` may grow K, in bytes.
  int threads = 0;
  const Dump* capture = nullptr;  ///< The files of `--load`.
};

class Inputs {
 public:
  /// `c` must be resolved. Throws ToolError when the case cannot fit in this machine's memory.
  Inputs(const Case& c, InputOptions options);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;

  /// The call's sequences and its tensors, of their final shapes but not yet filled.
  Call outline(int64_t number) const;
  /// Generates the values. The pool then holds this call's pages, until the next call is filled.
  void fill(Call& call);

  const std::vector<std::string>& notes() const { return dealer_.notes(); }

 private:
  int64_t table_width(const Call& call) const;
  void set_indices(Call& call, const std::string& name, const Dims& shape,
                   std::span<const int64_t> values) const;
  void add_indices(Call& call) const;

  InputOptions options_;
  PageDealer dealer_;
  Case case_;
  KvCache cache_;
};

}  // namespace pa
