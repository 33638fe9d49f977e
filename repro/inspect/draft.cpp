// What the binary does not say is left in capitals, since a plausible guess would end in a false
// verdict.
#include "repro/inspect/draft.hpp"

#include <algorithm>
#include <bit>

#include <nlohmann/json.hpp>

#include "repro/attention/tensor_table.hpp"
#include "repro/family/description.hpp"
#include "support/json.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// TOML's strings are JSON's.
std::string toml_string(const std::string& text) { return json_line(text); }

std::string placeholder(const KernelArgument& argument) {
  if (argument.name == "pad") return R"("zeros")";
  if (argument.is_pointer()) return R"("TENSOR")";
  if (regex_matches("^(i|u|fp)(8|16|32|64)$", argument.type) && argument.type != "fp16")
    return fmt::format(R"("{}: VALUE")", replaced(argument.type, "fp", "f"));
  if (argument.size > 8 || !std::has_single_bit(argument.size)) return R"(["MEMBER", "MEMBER"])";
  return fmt::format(R"("i{}: VALUE")", 8 * argument.size);
}

std::string argument_line(const KernelArgument& argument, bool is_by_name) {
  std::vector<std::string> facts{
      fmt::format("{} at offset {}", count_of(argument.size, "byte"), argument.offset)};
  if (!argument.name.empty() && !is_by_name) facts.push_back(toml_string(argument.name));
  if (!argument.type.empty()) facts.push_back(argument.type);
  if (argument.multiple_of > 1 && !argument.is_pointer())
    facts.push_back(fmt::format("a multiple of {}", argument.multiple_of));
  const std::string entry = is_by_name ? toml_string(argument.name) + " = " + placeholder(argument)
                                       : "  " + placeholder(argument) + ",";
  return fmt::format("{:<24} # {}\n", entry, join(facts, ", "));
}

std::string arguments_draft(const KernelInfo& kernel) {
  const bool is_by_name = kernel.triton && kernel.names_arguments();
  std::string lines;
  bool has_untyped_value = false;
  for (const KernelArgument& each : kernel.arguments) {
    if (each.is_hidden() || each.is_appended) continue;
    lines += argument_line(each, is_by_name);
    has_untyped_value = has_untyped_value || (!each.is_pointer() && each.type.empty());
  }
  return fmt::format(
      "# A TENSOR is \"null\" or one of\n#   {}\n# A VALUE is an expression such as bs or "
      "Q.stride0.{}\n{}",
      join(tensor_names(), " "),
      has_untyped_value ? " The binary does not say which are floats (f32)." : "",
      is_by_name ? "[launch.args]\n" + lines : "args = [\n" + lines + "]\n");
}

std::string geometry_draft(const KernelInfo& kernel) {
  const std::string grid = "grid = [\"X\", \"Y\", \"Z\"]  # In workgroups.\n";
  if (kernel.triton) {
    return grid + fmt::format("# The cache gives block = [{}] and shared = {}.\n",
                              kernel.required_threads, kernel.triton->shared_bytes);
  }
  std::string block = R"(["THREADS"])";
  if (kernel.max_threads > 0) block += fmt::format("  # At most {}.", kernel.max_threads);
  if (kernel.required_threads > 0) block = fmt::format("[{}]", kernel.required_threads);
  return grid +
         fmt::format(
             "block = {}\nshared = \"BYTES\"  # Of dynamic shared memory; 0 if it has none.\n",
             block);
}

/// The pointers settle the types only where Q, K, V and the output can be no others.
std::string types_draft(const KernelInfo& kernel) {
  const auto pointers_to = [&](const std::string& pattern) {
    return std::ranges::count_if(kernel.arguments, [&](const KernelArgument& each) {
      return each.is_pointer() && regex_matches("^\\*(" + pattern + ")$", each.type);
    });
  };
  const auto pointers = std::ranges::count_if(kernel.arguments, [](const KernelArgument& each) {
    return each.is_pointer() && !each.is_appended;
  });
  std::string dtype = R"(["DTYPE"]  # bf16, fp16, fp32 or fp8)";
  std::string kv_dtype = R"(["KV_DTYPE"]  # auto for the same as dtype, fp8, int8, ...)";
  for (const char* type : {"bf16", "fp16"}) {
    const auto of_wide_types = pointers_to(fmt::format("{}|fp32|[iu](32|64)", type));
    if (pointers_to(type) >= 4 && of_wide_types == pointers) kv_dtype = R"(["auto"])";
    if (pointers_to(type) >= 2 && of_wide_types + pointers_to("[iu]8|fp8.*") == pointers &&
        (pointers_to(type) >= 4 || pointers_to("[iu]8|fp8.*") == 2))
      dtype = fmt::format(R"(["{}"])", type);
  }
  for (const char* type : {"fp8_e4m3", "fp8_e4m3fnuz", "fp8_e5m2"}) {
    if (pointers_to(type) == 2)
      kv_dtype = fmt::format("[\"{}\"]\nkv-scale = [\"SCALE\"]  # token, page or tensor", type);
  }
  return fmt::format("dtype = {}\nkv-dtype = {}\n", dtype, kv_dtype);
}

/// Braces would be read as expressions.
std::string symbol_draft(const KernelInfo& kernel) {
  const bool is_readable = !is_template(kernel.name);
  return toml_string(is_readable ? kernel.name : kernel.symbol);
}

}  // namespace

std::string draft_description(const InspectedFile& subject) {
  KernelRefs kernels;
  for (const Binary* binary : subject.binaries()) {
    const Target& first = subject.binaries().front()->targets.front();
    const Target& own = binary->targets.front();
    if (own.text() == first.text() && own.modes == first.modes)
      std::ranges::copy(subject.kernels_in(*binary), std::back_inserter(kernels));
  }
  if (kernels.empty()) Catalog(subject.binaries()).refuse_missing("");
  const auto [binary, kernel] = only_kernel(kernels);
  return fmt::format(
      R"(# A draft. Replace each word in capitals, and check the rest against the kernel's source.
name = {}

[supports]
{}kv-layout = ["LAYOUT"]  # plain, head-major, interleaved, aiter or vllm-v0
features = []           # prefill, ragged-qlen, q-stride, window, soft-cap, alibi, sinks, ...
require = ["head_size == HEAD_SIZE", "block_size == PAGE_SIZE"]  # Or leave out what it does not fix.

[[launch]]
symbol = {}
{}{})",
      toml_string(subject.file().identity.name), types_draft(*kernel), symbol_draft(*kernel),
      binary->vendor() == Vendor::host ? "" : geometry_draft(*kernel), arguments_draft(*kernel));
}

}  // namespace pa
