#include "repro/run/call_planner.hpp"

#include "repro/family/resolve.hpp"
#include "support/log.hpp"

namespace pa {

Problem CallPlanner::resolve_case() {
  const Chip& chip = resolver_.chip();
  for (const KernelFile* file : source_.files_of(case_, chip.arch))
    record_.binaries.push_back(file->identity_on(chip.arch));
  // Call 0 of a mix has the case's own shape.
  groups_ = case_.mix ? std::vector<CallRange>{{0, 1}} : source_.call_groups(case_);
  take_kernel(groups_.front());
  return resolve(case_, *kernel_, chip, groups_.front());
}

std::optional<PlannedCall> CallPlanner::plan(const Problem& problem, int64_t number) {
  const bool is_drawn = case_.mix && number > 0;
  try {
    if (is_drawn || number == groups_[group_].end) {
      const CallRange calls = is_drawn ? CallRange{number, number + 1} : groups_[++group_];
      take_kernel(calls);
      require_support(problem, *kernel_, resolver_.chip(), calls);
    }
    return plan_for_kernel(problem, number);
  } catch (const Unsupported& refusal) {
    if (!is_drawn) throw;
    leave_out(number, refusal);
    return std::nullopt;
  }
}

void CallPlanner::take_kernel(CallRange calls) {
  const std::string& arch = resolver_.chip().arch;
  const Kernel* earlier = std::exchange(kernel_, nullptr);
  const KernelFile& file = source_.file_for(case_, calls, arch);
  if (file_ == &file && earlier != nullptr) {
    kernel_ = earlier;
    return;
  }
  file_ = &file;
  record_.unused = source_.why_unused(file, arch);
  record_.kernel = file.identity_on(arch);
  log::debug("chose {} and {}", record_.kernel.name, record_.device.name);
  kernel_ = &resolver_.kernel_in(file);
  record_.kernel = kernel_->identity();
  if (file.is_container) record_.binaries = {record_.kernel};
  record_.kernel.symbol = kernel_->symbol();
  last_ = {.kernel = kernel_, .identity = record_.kernel, .unused = record_.unused};
  remark_on_kernel();
}

void CallPlanner::remark_on_kernel() {
  if (!case_.abi.empty()) record_.files[case_.abi] = resolver_.description_sha256();
  if (kernel_->description().is_built_in && !kernel_->limits().are_types_known) {
    record_.caution =
        "the binary does not say which types it takes, so the fault may be a wrong --dtype or "
        "--kv-dtype";
  }
  if (!case_.constants.empty())
    record_.caution = "--constants were trusted, so the fault may be a wrong value there";
  if (!case_.int64.empty())
    record_.caution = "--int64 plays a caller's mistake, so the fault need not be the kernel's";
  if (!kernel_->limits().are_known) {
    record_.note_once(
        was_fitted_ ? "the symbol does not give the kernel's limits, so --fit guessed them from "
                      "the file's name"
                    : "the symbol does not give the kernel's limits, so the flags were trusted");
  }
}

PlannedCall CallPlanner::plan_for_kernel(const Problem& problem, int64_t number) {
  if (Batch batch = problem.batch(number); !last_.plan || batch != last_batch_) {
    record_.kernel = last_.identity;
    last_.plan =
        std::make_shared<const CallPlan>(plan_call(problem, number, *kernel_, resolver_.chip()));
    last_.identity.symbol = last_.plan->launches.front().launch.symbol;
    last_batch_ = std::move(batch);
  }
  last_.number = number;
  return last_;
}

void CallPlanner::leave_out(int64_t number, const Unsupported& refusal) {
  std::optional<int64_t>& count = record_.stress->refused_shapes;
  if (!count)
    record_.notes.push_back(
        fmt::format("call {} was the first left out: {}", number, refusal.what()));
  count = count.value_or(0) + 1;
}

}  // namespace pa
