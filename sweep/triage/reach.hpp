// Which tensor a stray access leaves, and by how far. It needs no fault address, so it works on
// any GPU.
#pragma once

#include "repro/case/signature.hpp"
#include "sweep/triage/prober.hpp"

namespace pa::sweep {

struct Reach {
  std::string buffer;                   ///< Empty when no one tensor's guard causes the crash.
  std::optional<Signature::Side> side;  ///< None when neither the device nor the slack tells.
  /// The furthest byte lies this far outside the tensor, counted from 1. The two differ where
  /// alignment limits what a guard can see, and are 0 when it could not be measured.
  int64_t least = 0;
  int64_t most = 0;
  std::vector<std::string> also;  ///< Other tensors whose guard alone gives a crash.
  bool is_wild = false;           ///< It crashes with no tensor guarded.
};

/// For a memory fault under guard-end or guard-start.
Reach measure_reach(Prober& prober, const Record& crash);

}  // namespace pa::sweep
