#include "repro/family/own_tensors.hpp"

#include <algorithm>

namespace pa {
namespace {

Tensor make_scratch(const PlannedScratch& scratch, const TensorSpec& spec, const Problem& problem) {
  if (!scratch.pointers.empty()) {
    Tensor table = make_tensor(scratch.name, Buffer::Role::input, spec);
    table.buffer->pointers = scratch.pointers;
    return table;
  }
  Tensor tensor = make_tensor(scratch.name, Buffer::Role::scratch, spec);
  const auto bytes = tensor.buffer->bytes();
  require_room_for(tensor);
  if (!scratch.fill.empty()) {
    for (uint64_t at = 0; at < bytes.size(); at += scratch.fill.size())
      std::ranges::copy(scratch.fill, &bytes[at]);
  } else if (problem.poisons(Poison::scratch)) {
    std::ranges::fill(bytes, nan_byte(spec.type));
  }
  return tensor;
}

}  // namespace

Tensors add_own_tensors(const CallPlan& plan, Call& call) {
  for (const auto& [step, settings] : plan.steps) {
    if (step->before_launches != nullptr) step->before_launches(call, settings);
  }
  for (const PlannedScratch& scratch : plan.scratch) {
    call.tensors[scratch.name] = make_scratch(scratch, plan.tensors.at(scratch.name), call.problem);
  }
  Tensors taken;
  for (const std::string& name : plan.taken) taken[name] = call.tensors.at(name);
  return taken;
}

}  // namespace pa
