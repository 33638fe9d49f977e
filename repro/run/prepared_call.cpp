#include "repro/run/prepared_call.hpp"

#include "repro/family/own_tensors.hpp"
#include "support/log.hpp"

namespace pa {

void point_at(const PlannedCall& planned, Record& record) {
  record.call = planned.number;
  record.kernel = planned.identity;
  record.unused = planned.unused;
}

PreparedCall prepare_call(const PlannedCall& planned, Inputs& inputs, int threads) {
  PreparedCall prepared{planned, inputs.outline(planned.number)};
  for (const size_t index : planned.plan->left_out)
    prepared.call.sequences[index].is_computed = false;
  if (!inputs.can_fill_ahead()) inputs.stock_pool(prepared.call, threads);
  inputs.fill(prepared.call, threads);
  prepared.taken = add_own_tensors(*planned.plan, prepared.call);
  log::debug("call {}: generated the inputs", planned.number);
  return prepared;
}

}  // namespace pa
