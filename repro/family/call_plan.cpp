#include "repro/family/call_plan.hpp"

#include <algorithm>

#include "repro/attention/tensor_table.hpp"
#include "repro/case/refusal.hpp"
#include "repro/family/scope.hpp"
#include "repro/tensors/npy.hpp"
#include "support/demangle.hpp"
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

std::string why_not(const Requirement& rule, const Expression& condition, const Scope& scope) {
  if (!rule.reason.empty()) return "the kernel does not support this: " + rule.reason;
  std::vector<std::string> facts;
  for (const std::string& name : condition.names()) {
    if (const auto value = scope(name))
      facts.push_back(fmt::format("{} is {}", name, to_text(*value)));
  }
  return fmt::format("the kernel needs {}, and {}", rule.that, join(facts, ", "));
}

void check_requirements(const Kernel& kernel, const Scope& scope) {
  for (const Requirement& rule : kernel.supports().requirements) {
    if (rule.is_met(scope)) continue;
    const Expression condition(rule.that, rule.origin);
    throw Refusal(why_not(rule, condition, scope), kernel.description().names_behind(condition),
                  condition.numbers());
  }
}

void plan_step(const StepDescription& described, const Problem& problem, const Batch& batch,
               const Scope& scope, CallPlan& plan) {
  PlannedStep planned{described.step};
  for (const HostStep::Setting& setting : planned.step->settings) {
    planned.settings[setting.name] =
        within(described.settings.at(setting.name), scope, setting.least, setting.most);
  }
  if (planned.step->specs != nullptr)
    plan.tensors.merge(planned.step->specs(problem, batch, planned.settings));
  plan.steps.push_back(std::move(planned));
}

Bytes element_from(const Expression& fill, Element type, const Scope& scope) {
  Bytes element(size_of(type));
  if (holds_integers(type)) {
    const int64_t most = INT64_MAX >> (64 - 8 * size_of(type));
    const int64_t value = within(fill, scope, -most - 1, most);
    std::memcpy(element.data(), &value, element.size());
  } else {
    const auto value = static_cast<float>(fill.real(scope));
    encode(type, {&value, 1}, element.data());
  }
  return element;
}

void plan_scratch(const Scratch& scratch, const Problem& problem, const Scope& scope,
                  CallPlan& plan) {
  PlannedScratch planned{scratch.name, scratch.pointers};
  TensorSpec spec = dense(Element::int64, {std::ssize(scratch.pointers)});
  if (scratch.pointers.empty()) {
    Dims shape;
    for (const Expression& size : scratch.shape) shape.push_back(within(size, scope, 0, INT64_MAX));
    spec =
        dense(scratch.dtype == "dtype" ? problem.out_type() : element_named(scratch.dtype), shape);
    if (scratch.fill) planned.fill = element_from(*scratch.fill, spec.type, scope);
  }
  // Every case has this one, so a description's own stands in for it.
  if (scratch.name == "last_page_lens") plan.tensors.erase(scratch.name);
  if (!plan.tensors.emplace(scratch.name, std::move(spec)).second)
    throw UsageError("[scratch.{}] has the name of a tensor of this case", scratch.name);
  plan.scratch.push_back(std::move(planned));
}

/// LLVM lists this only for a kernel that uses other hidden arguments, so false proves nothing.
bool needs_shared(const KernelInfo& kernel) {
  return std::ranges::count(kernel.arguments, "hidden_dynamic_lds_size", &KernelArgument::kind) > 0;
}

uint32_t shared_bytes_of(const LaunchDescription& description, const KernelInfo& kernel,
                         const Scope& scope) {
  const uint32_t recorded = kernel.triton ? kernel.triton->shared_bytes : 0;
  if (description.shared)
    return std::max(static_cast<uint32_t>(within(*description.shared, scope, 0, INT32_MAX)),
                    recorded);
  if (kernel.triton || !needs_shared(kernel)) return recorded;
  throw UsageError("{}: {} uses dynamic shared memory; give its bytes as 'shared'",
                   description.origin, short_name(kernel.symbol));
}

/// HIP reports an oversized workgroup with the code of a trap, so nothing is left for it to refuse.
Launch geometry_of(const LaunchDescription& description, const KernelInfo& kernel,
                   const Scope& scope, const Chip& chip) {
  if (chip.arch != "host" &&
      (description.grid.empty() || (description.block.empty() && !kernel.triton))) {
    throw UsageError("{}: a launch on a GPU needs grid and block", description.origin);
  }
  if (kernel.triton && kernel.triton->needs_runtime)
    throw ToolError("{} needs clusters or scratch memory, which only Triton's launcher sets up",
                    short_name(kernel.symbol));
  Launch launch{.symbol = kernel.symbol};
  if (description.block.empty() && kernel.triton) launch.block[0] = kernel.required_threads;
  for (size_t i = 0; i < description.block.size(); ++i) {
    launch.block.at(i) =
        static_cast<uint32_t>(within(description.block[i], scope, 1, most_threads));
  }
  const int64_t threads = int64_t{launch.block[0]} * launch.block[1] * launch.block[2];
  const int64_t allowed =
      kernel.max_threads > 0 ? std::min<int64_t>(kernel.max_threads, most_threads) : most_threads;
  if (threads > allowed || (kernel.required_threads > 0 && threads != kernel.required_threads)) {
    throw UsageError("{}: block has {} threads, and {} takes {}", description.origin, threads,
                     short_name(kernel.symbol),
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
  launch.shared_bytes = shared_bytes_of(description, kernel, scope);
  if (const int64_t lds = int64_t{kernel.lds_bytes} + launch.shared_bytes; lds > chip.lds_bytes) {
    throw Unloadable("{} needs {} bytes of LDS, and {} has {}", short_name(kernel.symbol),
                     with_commas(lds), chip.arch, with_commas(chip.lds_bytes));
  }
  return launch;
}

Instance next_instance(const Kernel& kernel, size_t index, const CallFacts& call,
                       const CallPlan& plan) {
  const Binary* neighbour = plan.launches.empty() ? nullptr : plan.launches.back().kernel.binary;
  try {
    return kernel.for_launch(index, call, neighbour);
  } catch (Refusal& refusal) {
    refusal.earlier_launches = plan.launches.size();
    throw;
  }
}

void plan_launches(const Kernel& kernel, const Chip& chip, const CallFacts& call, CallPlan& plan) {
  const Description& description = kernel.description();
  std::vector<std::string> deciding_names;
  bool runs_what_was_asked = false;
  for (size_t i = 0; i < description.launches.size(); ++i) {
    const LaunchDescription& each = description.launches[i];
    if (each.when && !each.when->holds(call.scope)) {
      std::ranges::copy(description.names_behind(*each.when), std::back_inserter(deciding_names));
      continue;
    }
    const Instance instance = next_instance(kernel, i, call, plan);
    const KernelInfo& info = *instance.kernel.info;
    const Scope scope = with_constants_in(call.scope, instance.constants);
    plan.launches.push_back({geometry_of(each, info, scope, chip),
                             lay_out_arguments(each, info, scope), instance.kernel});
    if (instance.has_rivals)
      plan.notes.push_back("several builds suit the case; it runs " +
                           instance.kernel.binary->member);
    runs_what_was_asked = runs_what_was_asked || kernel.is_asked_for(instance.kernel);
  }
  if (plan.launches.empty())
    throw Refusal("no launch of the description applies to this case", deciding_names);
  if (!runs_what_was_asked)
    throw Refusal("this case goes to another kernel than the one that --symbol names",
                  deciding_names);
}

void list_taken_tensors(const Problem& problem, const Description& description, CallPlan& plan) {
  plan.taken = description.tensors();
  for (const PlannedLaunch& launch : plan.launches) {
    for (const Slot& slot : launch.arguments.slots) {
      if (slot.tensor.empty() || std::ranges::count(plan.taken, slot.tensor) > 0) continue;
      if (std::ranges::count(description.known_tensors, slot.tensor) == 0) {
        throw UsageError("{}: argument {} is '{}', which is no tensor",
                         description.launches.front().origin, slot.label, slot.tensor);
      }
      plan.taken.push_back(slot.tensor);
    }
  }
  std::erase_if(plan.taken, [&](const std::string& name) { return !plan.tensors.contains(name); });
  std::vector<std::string> used = plan.taken;
  for (const PlannedStep& planned : plan.steps)
    used.insert(used.end(), planned.step->fills.begin(), planned.step->fills.end());
  for (const AttentionTensor& tensor : attention_tensors()) {
    if (tensor.is_essential && tensor.spec(problem, {}) && !is_view(problem, tensor.name) &&
        std::ranges::count(used, tensor.name) == 0) {
      throw UsageError("{}: the case has the tensor {}, and no launch takes it",
                       description.launches.front().origin, tensor.name);
    }
  }
}

/// A flag that reaches no launch would make a pass that tested nothing.
void require_int64_taken(const Problem& problem, const CallPlan& plan) {
  for (const std::string& name : problem.int64) {
    if (std::ranges::count(plan.taken, name) == 0)
      throw Refusal(fmt::format("the kernel does not take {}, which --int64 names", name), {});
  }
}

void leave_out_sequences(const Expression& computes, const Problem& problem, const Batch& batch,
                         const Scope& scope, CallPlan& plan) {
  bool computes_some = false;
  for (size_t i = 0; i < batch.size(); ++i) {
    const auto of_sequence = [&](const std::string& name) -> std::optional<Value> {
      if (name == "seq_qlen") return batch[i].q;
      if (name == "seq_ctx") return batch[i].kv;
      return scope(name);
    };
    if (computes.holds(of_sequence)) {
      computes_some = computes_some || batch[i].q > 0;
    } else {
      plan.left_out.push_back(i);
    }
  }
  // The steps that follow a prefill may yet be the kernel's.
  const bool has_later_steps = problem.decode_steps > 0 && batch == problem.batch(0);
  if (computes_some || has_later_steps) return;
  throw Refusal(fmt::format("the kernel computes only sequences with {}, and the batch has none",
                            computes.text()),
                {"qlen", "ctx"}, computes.numbers());
}

CallPlan make_plan(const Problem& problem, const Batch& batch, const Kernel& kernel,
                   const Chip& chip) {
  const Description& description = kernel.description();
  CallPlan plan{.tensors = tensor_specs(problem, batch)};
  const Scope scope = scope_of(problem, batch, plan.tensors, kernel, chip);
  check_requirements(kernel, scope);
  if (description.computes) leave_out_sequences(*description.computes, problem, batch, scope, plan);
  for (const StepDescription& step : description.steps)
    plan_step(step, problem, batch, scope, plan);
  for (const Scratch& scratch : description.scratch) {
    if (!scratch.when || scratch.when->holds(scope)) plan_scratch(scratch, problem, scope, plan);
  }
  plan_launches(kernel, chip, {problem, plan.tensors, scope}, plan);
  list_taken_tensors(problem, description, plan);
  require_int64_taken(problem, plan);
  return plan;
}

}  // namespace

CallPlan plan_call(const Problem& problem, int64_t call, const Kernel& kernel, const Chip& chip) {
  try {
    return make_plan(problem, problem.batch(call), kernel, chip);
  } catch (const UsageError& error) {
    if (!kernel.description().is_built_in) throw;
    throw ToolError("the built-in description does not fit: {}", error.what());
  }
}

std::string plan_text(const CallPlan& plan) {
  std::string text;
  for (const auto& [launch, arguments, kernel] : plan.launches) {
    text += launch.symbol + "\n";
    if (kernel.info->is_mangled()) text += "  " + kernel.info->name + "\n";
    text += fmt::format("  grid ({}, {}, {}), block ({}, {}, {}), {} of dynamic shared memory\n",
                        launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0],
                        launch.block[1], launch.block[2], count_of(launch.shared_bytes, "byte"));
    size_t width = 10;
    for (const Slot& slot : arguments.slots) width = std::max(width, slot.label.size());
    for (const Slot& slot : arguments.slots) {
      std::string value = slot.tensor.empty() ? slot.text : "null";
      if (const auto found = plan.tensors.find(slot.tensor); found != plan.tensors.end()) {
        value = fmt::format("{}  {} {}, strides {}", slot.tensor, element_name(found->second.type),
                            shape_text(found->second.shape), shape_text(found->second.strides));
      }
      text += fmt::format("  {:>5}  {:<{}} {}\n", slot.offset, slot.label, width, value);
    }
  }
  return text;
}

}  // namespace pa
