#include "repro/inspect/draft.hpp"

#include <bit>

#include <nlohmann/json.hpp>

#include "repro/attention/tensor_table.hpp"
#include "repro/family/kernel.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

std::string placeholder(const KernelArgument& argument) {
  if (argument.is_pointer()) return R"("TENSOR")";
  if (argument.size > 8 || !std::has_single_bit(argument.size)) return R"(["MEMBER", "MEMBER"])";
  return fmt::format(R"("i{}: VALUE")", 8 * argument.size);
}

/// What the binary does not say is left blank, since a plausible guess would end in a false
/// verdict.
std::string geometry_draft(const KernelInfo& kernel) {
  std::string block = R"(["THREADS"])";
  if (kernel.max_threads > 0) block += fmt::format("  # At most {}.", kernel.max_threads);
  if (kernel.required_threads > 0) block = fmt::format("[{}]", kernel.required_threads);
  return fmt::format(R"(grid = ["X", "Y", "Z"]  # In workgroups.
block = {}
shared = "BYTES"  # Of dynamic shared memory; 0 if it has none.
)",
                     block);
}

}  // namespace

std::string draft_description(const KernelFile& file) {
  const Binary& binary = file.binaries.front();
  const KernelInfo& kernel = only_kernel(binary, kernels_named(binary, ""), "");
  // TOML's strings are JSON's.
  const auto quoted = [](const std::string& text) { return json_line(text); };
  std::string arguments;
  for (const KernelArgument& each : kernel.arguments) {
    if (each.is_hidden()) continue;
    arguments += fmt::format("  {:<22} # {} at offset {}{}\n",
                             (each.name == "pad" ? R"("zeros")" : placeholder(each)) + ",",
                             count_of(each.size, "byte"), each.offset,
                             each.name.empty() ? "" : ", " + quoted(each.name));
  }
  return fmt::format(
      R"(# A draft. Replace each word in capitals, and check the rest against the kernel's source.
name = {}

[supports]
dtype = ["bf16"]
kv-dtype = ["auto"]
kv-layout = ["LAYOUT"]  # plain, head-major, interleaved, aiter or vllm-v0
features = []           # prefill, ragged-qlen, q-stride, window, soft-cap, alibi, sinks, ...
require = ["head_size == 128", "block_size == 16"]

[[launch]]
symbol = {}
{}# A TENSOR is "null" or one of
#   {}
# A VALUE is an expression such as bs or Q.stride0. The binary does not say which are floats (f32).
args = [
{}]
)",
      quoted(file.identity.name), quoted(kernel.symbol),
      binary.vendor() == Vendor::host ? "" : geometry_draft(kernel), join(tensor_names(), " "),
      arguments);
}

}  // namespace pa
