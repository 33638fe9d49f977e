#include "repro/family/call_plan.hpp"

#include <cmath>

#include "repro/family/resolve.hpp"
#include "repro/family/scope.hpp"
#include "repro/tensors/npy.hpp"
#include "support/memory_limit.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr int64_t most_threads = 1024;
constexpr int64_t most_workgroups_y_z = 65535;

int64_t within(const Expression& expression, const Scope& scope, int64_t least, int64_t most) {
  const int64_t value = expression.integer(scope);
  if (value < least || value > most) {
    throw UsageError("{}: {} is {}, outside {} to {}", expression.origin(), expression.text(),
                     value, least, most);
  }
  return value;
}

Tensor make_scratch(const Scratch& scratch, const Case& c, const Scope& scope) {
  if (!scratch.pointers.empty()) {
    Tensor table = make_tensor(scratch.name, Element::int64, Buffer::Role::input,
                               {std::ssize(scratch.pointers)});
    table.buffer->pointers = scratch.pointers;
    return table;
  }
  Dims shape;
  for (const Expression& size : scratch.shape) shape.push_back(within(size, scope, 0, INT64_MAX));
  const Element type =
      scratch.dtype == "dtype" ? element_of(c.dtype) : element_named(scratch.dtype);
  Tensor tensor = make_tensor(scratch.name, type, Buffer::Role::scratch, shape);
  const auto bytes = tensor.buffer->bytes();
  if (bytes.size() > memory_limit() / 2) {
    throw ToolError("the case is larger than memory: {} alone takes {}", scratch.name,
                    human_bytes(bytes.size()));
  }
  if (scratch.fill) {
    const bool is_integer =
        type == Element::int8 || type == Element::int32 || type == Element::int64;
    const int64_t most = INT64_MAX >> (64 - 8 * size_of(type));
    const int64_t whole = is_integer ? within(*scratch.fill, scope, -most - 1, most) : 0;
    const auto value = static_cast<float>(scratch.fill->real(scope));
    for (uint64_t at = 0; at < bytes.size(); at += size_of(type)) {
      if (is_integer) std::memcpy(&bytes[at], &whole, size_of(type));
      if (!is_integer) encode(type, {&value, 1}, &bytes[at]);
    }
  } else if (c.poisons(Poison::scratch)) {
    std::ranges::fill(bytes, nan_byte(type));
  }
  return tensor;
}

/// LLVM lists this only for a kernel that uses other hidden arguments, so false proves nothing.
bool needs_shared(const KernelInfo& kernel) {
  return std::ranges::count(kernel.arguments, "hidden_dynamic_lds_size", &KernelArgument::kind) > 0;
}

/// HIP reports an oversized workgroup with the code of a trap, so nothing is left for it to refuse.
Launch geometry_of(const LaunchDescription& description, const KernelInfo& kernel,
                   const Scope& scope, const DeviceInfo& device) {
  if (device.arch != "host" && (description.grid.empty() || description.block.empty())) {
    throw UsageError("{}: a launch on a GPU needs grid and block", description.origin);
  }
  Launch launch{.symbol = kernel.symbol};
  for (size_t i = 0; i < description.block.size(); ++i) {
    launch.block.at(i) =
        static_cast<uint32_t>(within(description.block[i], scope, 1, most_threads));
  }
  const int64_t threads = int64_t{launch.block[0]} * launch.block[1] * launch.block[2];
  const int64_t allowed =
      kernel.max_threads > 0 ? std::min<int64_t>(kernel.max_threads, most_threads) : most_threads;
  if (threads > allowed || (kernel.required_threads > 0 && threads != kernel.required_threads)) {
    throw UsageError("{}: block has {} threads, and {} takes {}", description.origin, threads,
                     kernel.symbol,
                     kernel.required_threads > 0 ? std::to_string(kernel.required_threads)
                                                 : fmt::format("at most {}", allowed));
  }
  for (size_t i = 0; i < description.grid.size(); ++i) {
    const int64_t count = within(description.grid[i], scope, 0, INT64_MAX);
    const int64_t most = i == 0 ? INT32_MAX / launch.block[0] : most_workgroups_y_z;
    if (count > most) {
      throw Unsupported("the grid needs {} workgroups along {}, and a GPU takes {}",
                        with_commas(count), "xyz"[i], with_commas(most));
    }
    launch.grid.at(i) = static_cast<uint32_t>(count);
  }
  if (description.shared) {
    launch.shared_bytes = static_cast<uint32_t>(within(*description.shared, scope, 0, INT32_MAX));
  } else if (needs_shared(kernel)) {
    throw UsageError("{}: {} uses dynamic shared memory; give its bytes as 'shared'",
                     description.origin, kernel.symbol);
  }
  if (const int64_t lds = int64_t{kernel.lds_bytes} + launch.shared_bytes; lds > device.lds_bytes) {
    throw ToolError("{} needs {} bytes of LDS, and {} has {}", kernel.symbol, with_commas(lds),
                    device.arch, with_commas(device.lds_bytes));
  }
  return launch;
}

}  // namespace

CallPlan plan_call(Call& call, const Kernel& kernel, const Supports& supports,
                   const DeviceInfo& device) {
  const Description& description = kernel.description();
  const Scope scope = scope_of(call, kernel, device);
  check_requirements(supports, scope);

  CallPlan plan;
  if (description.work_list)
    plan.work_list.emplace(call, within(*description.work_list, scope, 1, 1 << 20));
  for (const Scratch& scratch : description.scratch) {
    if (!scratch.when || scratch.when->holds(scope))
      call.tensors[scratch.name] = make_scratch(scratch, call.c, scope);
  }
  for (const LaunchDescription& each : description.launches) {
    if (each.when && !each.when->holds(scope)) continue;
    const KernelInfo info = kernel.for_launch(each, scope);
    plan.launches.push_back(
        {geometry_of(each, info, scope, device), lay_out_arguments(each, info, scope)});
  }
  if (plan.launches.empty()) throw Unsupported("no launch of the description applies to this case");
  for (const std::string& name : description.tensors()) {
    if (call.tensors.contains(name)) plan.tensors[name] = call.tensors.at(name);
  }
  // A kernel could derive the other tensors, but without one of these it can only be wrong.
  for (const char* name : {"O", "k_scale", "v_scale", "sinks"}) {
    if (call.tensors.contains(name) && !plan.tensors.contains(name)) {
      throw UsageError("{}: the case has the tensor {}, and no launch takes it",
                       description.launches.front().origin, name);
    }
  }
  return plan;
}

Launch with_addresses(const PlannedLaunch& planned, const Tensors& tensors,
                      const DeviceTensors& on_device) {
  Launch launch = planned.launch;
  launch.arguments.resize(planned.arguments.size);
  for (const Slot& slot : planned.arguments.slots) {
    std::ranges::copy(slot.bytes, &launch.arguments[slot.offset]);
    if (const auto found = tensors.find(slot.tensor); found != tensors.end()) {
      const uint64_t address = on_device.address_of(found->second);
      std::memcpy(&launch.arguments[slot.offset], &address, sizeof address);
    }
  }
  return launch;
}

std::string plan_text(const CallPlan& plan) {
  std::string text;
  for (const auto& [launch, arguments] : plan.launches) {
    text +=
        fmt::format("{}\n  grid ({}, {}, {}), block ({}, {}, {}), {} of dynamic shared memory\n",
                    launch.symbol, launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0],
                    launch.block[1], launch.block[2], count_of(launch.shared_bytes, "byte"));
    for (const Slot& slot : arguments.slots) {
      std::string value = slot.tensor.empty() ? slot.text : "null";
      if (const auto found = plan.tensors.find(slot.tensor); found != plan.tensors.end()) {
        value =
            fmt::format("{}  {} {}, strides {}", slot.tensor, element_name(found->second.type()),
                        shape_text(found->second.shape), shape_text(found->second.strides));
      }
      text += fmt::format("  {:>5}  {:<10} {}\n", slot.offset, slot.label, value);
    }
  }
  return text;
}

}  // namespace pa
