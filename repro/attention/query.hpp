// The values of Q, for each `--inputs` pattern.
//
// Random values make the softmax nearly flat, so that a wrong mask or an ignored cap hardly moves
// the output. A probe is a row of Q that points along one token's K and so gives it most of the
// weight. Aimed at a visible token it shows whether the kernel sees that token; aimed at a masked
// one, whether the kernel leaves it out. K and V stay as they are, so the pool serves every call.
#pragma once

#include <optional>
#include <string_view>

#include "repro/attention/call.hpp"

namespace pa {

/// The cache must already hold the call's pages.
void fill_query(const Call& call, int threads);

struct Probe {
  int64_t token;          ///< Of K.
  std::string_view role;  ///< What that token is to the row: "the last that it should see".
};

/// Nothing for a row of Q that fill_query() aimed at no token.
std::optional<Probe> probe_in(const Call& call, const RowId& row);

/// One head of one token: its stored values, times their scale.
void read_query(const Call& call, const Sequence& sequence, int64_t token, int64_t head,
                std::span<float> values);

}  // namespace pa
