#include "repro/family/host_step.hpp"

#include "repro/family/steps/steps.hpp"
#include "support/errors.hpp"
#include "support/memory_limit.hpp"
#include "support/text.hpp"

namespace pa {

const std::vector<HostStep>& host_steps() {
  static const std::vector<HostStep> table{paged_work_list_step(),   mla_work_list_step(),
                                           prefill_work_list_step(), work_list_merge_step(),
                                           head_folding_step(),      mla_splits_step()};
  return table;
}

void add_step_tensors(Call& call, const TensorSpecs& specs) {
  for (const auto& [name, spec] : specs) {
    const bool is_output = !holds_integers(spec.type);
    call.tensors[name] =
        make_tensor(name, is_output ? Buffer::Role::output : Buffer::Role::input, spec);
    require_room_for(call.tensors[name]);
    if (is_output) mark_unwritten(call.tensors[name]);
  }
}

void require_room_for(const Tensor& tensor) {
  const uint64_t bytes = tensor.buffer->bytes().size();
  if (bytes <= memory_limit() / 2) return;
  throw ToolError("the case is larger than memory: {} alone takes {}", tensor.buffer->name,
                  human_bytes(bytes));
}

}  // namespace pa
