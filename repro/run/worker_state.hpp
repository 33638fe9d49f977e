// The verdict on a worker, from what it announced, what its runtime printed and how it ended.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "repro/case/record.hpp"
#include "repro/device/extent.hpp"

namespace pa {

struct WorkerState {
  Record record;                ///< As last announced.
  bool is_final = false;        ///< The worker gave its own verdict.
  std::optional<int64_t> call;  ///< The last that was launched.
  bool in_call = false;
  std::vector<Extent> tensors;
  std::optional<double>
      timed_out_after;       ///< It was killed: in the call, or else in `runtime_call`.
  std::string runtime_call;  ///< The one that it ended in, such as "hipMemcpyHtoD".
  std::string output;        ///< What it printed; of a long text, the start and the end.
  int wait_status = 0;
};

Record verdict_of(const WorkerState& state);

}  // namespace pa
