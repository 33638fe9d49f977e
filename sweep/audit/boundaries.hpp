// The context lengths and page ids at which kernels go wrong.
#pragma once

#include "sweep/audit/case_space.hpp"

namespace pa::sweep::audit {

/// What a kernel's loops turn on, in tokens.
struct Steps {
  int64_t tile = 0;
  int64_t page = 0;
  int64_t qlen = 0;
};

/// For an admitted case, at its longest query.
Steps steps_of(const CaseSpace& space, const Case& c);

// Each list rises, and starts at the query's length or above.
/// A handful: within a page, at a page's end, at a tile's end, and over several tiles.
std::vector<int64_t> few_lengths(Steps steps);
/// Dense around each boundary of the first four tiles and the first two pages.
std::vector<int64_t> boundary_lengths(Steps steps);
/// Those at which the last of two or three parts is empty, shorter than the query, or just longer.
std::vector<int64_t> split_lengths(Steps steps);

/// The first page whose id, or offset into the cache, needs another bit.
struct PageBoundary {
  int64_t id = 0;
  int64_t bytes = 0;  ///< The offset; 0 for a boundary of the id itself.
  std::string text;   ///< "from a 4 GiB offset".
};

/// Those that the case's device has room for, by rising id.
std::vector<PageBoundary> page_boundaries(const CaseSpace& space, const Case& c);
PageBoundary boundary_of_id(int64_t id);

}  // namespace pa::sweep::audit
