#include "repro/run/division_of_work.hpp"

#include <algorithm>

#include "repro/run/call_pipeline.hpp"
#include "repro/run/call_runner.hpp"

namespace pa {
namespace {

constexpr int64_t few_calls = 8;
constexpr double small_pool = 4 * MiB;

}  // namespace

bool wants_service(const Problem& problem, const RunOptions& options) {
  return !options.host_inputs &&
         (problem.calls() > few_calls || bytes_of_used_pages(problem) > small_pool);
}

PoolMaker pool_maker(const Case& c, const Problem& problem, const Kernel& kernel) {
  const std::vector<std::string> taken = kernel.description().tensors();
  const auto takes = [&](const char* name) { return std::ranges::count(taken, name) > 0; };
  const bool is_on_device = takes("K") && (problem.mla || takes("V"));
  const bool has_files = !c.load.empty() || !c.dump.empty();
  const bool fits =
      problem.block_size * problem.num_kv_heads <= ServiceKernels::most_tokens_in_a_page;
  return is_on_device && !has_files && fits ? PoolMaker::device : PoolMaker::host;
}

std::unique_ptr<CallSink> make_sink(const RunContext& context) {
  const Case& c = context.c;
  const bool may_run_ahead = c.calls() > few_calls && c.has_steady_pool() && c.dump.empty() &&
                             !context.options.judges_in_turn;
  if (context.record.device.is_gpu() && (c.calls_in_a_window() > 1 || may_run_ahead))
    return std::make_unique<CallPipeline>(context);
  return std::make_unique<CallRunner>(context);
}

}  // namespace pa
