// A statement, broken down into what it says of single quantities: `num_heads=(16, 1)` is two.
#pragma once

#include <cstdint>

#include "repro/intake/statements.hpp"

namespace pa {

using Texts = std::vector<std::string>;

struct Claim {
  std::string quantity;
  Texts values;  ///< Several are either a list, or a choice that the line leaves open.
  Firmness firmness = Firmness::firm;
  const Statement* source = nullptr;
  bool is_spent = false;  ///< It has gone into --seq-lens, so it gives no flag of its own.
};

std::vector<Claim> claims_in(const Statement& it);

/// A whole number, cut to a size so that products of two fit. Throws UsageError.
int64_t size_in(const std::string& text);

}  // namespace pa
