#include "repro/case/coverage.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "support/text.hpp"

namespace pa {
namespace {

std::vector<CodeGap> common_gaps(const std::vector<CodeGap>& ours,
                                 const std::vector<CodeGap>& theirs) {
  std::vector<CodeGap> common;
  for (auto a = ours.begin(), b = theirs.begin(); a != ours.end() && b != theirs.end();) {
    const int64_t first = std::max(a->first, b->first);
    const int64_t end = std::min(a->first + a->count, b->first + b->count);
    if (first < end) {
      common.push_back({first, end - first, std::max(a->address, b->address),
                        std::min(a->end_address, b->end_address)});
    }
    if (a->first + a->count == end) {
      ++a;
    } else {
      ++b;
    }
  }
  return common;
}

}  // namespace

int64_t KernelCoverage::reached() const {
  int64_t count = instructions;
  for (const CodeGap& gap : gaps) count -= gap.count;
  return count;
}

void add_coverage(Coverage& all, const Coverage& more) {
  for (const KernelCoverage& kernel : more) {
    const auto known = std::ranges::find_if(all, [&](const KernelCoverage& each) {
      return each.sha256 == kernel.sha256 && each.arch == kernel.arch &&
             each.symbol == kernel.symbol;
    });
    if (known == all.end()) {
      all.push_back(kernel);
    } else {
      known->gaps = common_gaps(known->gaps, kernel.gaps);
    }
  }
}

double share_reached(const Coverage& coverage) {
  int64_t reached = 0;
  int64_t instructions = 0;
  for (const KernelCoverage& kernel : coverage) {
    reached += kernel.reached();
    instructions += kernel.instructions;
  }
  return static_cast<double>(reached) / static_cast<double>(std::max<int64_t>(instructions, 1));
}

std::string percent_text(double share) {
  return fmt::format("{:g}%", std::floor(share * 1000) / 10);
}

std::vector<std::string> gap_texts(const KernelCoverage& kernel) {
  return texts_of(kernel.gaps, [](const CodeGap& gap) {
    return fmt::format("{:#x}..{:#x} ({})", gap.address, gap.end_address, gap.count);
  });
}

}  // namespace pa
