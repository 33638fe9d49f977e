#include "repro/run/inspect.hpp"

#include <nlohmann/json.hpp>

#include "repro/device/sim_module.hpp"
#include "repro/family/kernel.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

Json kernel_report(const KernelInfo& kernel) {
  const Description* family = family_of(kernel);
  Json report{{"symbol", kernel.symbol},
              {"family", family != nullptr ? Json(family->name) : Json()},
              {"lds_bytes", kernel.lds_bytes},
              {"scratch_bytes", kernel.scratch_bytes},
              {"max_threads", std::max(kernel.max_threads, kernel.required_threads)},
              {"vgprs", kernel.vgprs},
              {"agprs", kernel.agprs},
              {"sgprs", kernel.sgprs},
              {"arguments", Json::array()}};
  for (const KernelArgument& each : kernel.arguments) {
    report["arguments"].push_back(
        {{"name", each.name}, {"offset", each.offset}, {"size", each.size}, {"kind", each.kind}});
  }
  return report;
}

std::string kernel_text(const Json& kernel) {
  std::string text = fmt::format(
      "\n  kernel     {}\n  family     {}\n", kernel["symbol"].get<std::string>(),
      kernel["family"].is_null() ? "unknown; it needs --abi" : kernel["family"].get<std::string>());
  std::vector<std::string> resources;
  for (const auto& [key, unit] : {std::pair("lds_bytes", "bytes of LDS"),
                                  {"scratch_bytes", "bytes of scratch"},
                                  {"vgprs", "VGPRs"},
                                  {"agprs", "AGPRs"},
                                  {"sgprs", "SGPRs"},
                                  {"max_threads", "threads at most"}}) {
    if (const int64_t count = kernel[key]; count > 0)
      resources.push_back(fmt::format("{} {}", with_commas(count), unit));
  }
  if (!resources.empty()) text += fmt::format("  resources  {}\n", join(resources, ", "));
  if (!kernel["arguments"].empty()) text += "  offset  size  argument\n";
  for (const Json& each : kernel["arguments"]) {
    const std::string name = each["name"];
    if (name == "pad") continue;
    text += fmt::format("  {:>6}  {:>4}", each["offset"].get<int>(), each["size"].get<int>());
    const std::string what(trim(fmt::format("{:<12} {}", name, each["kind"].get<std::string>())));
    text += (what.empty() ? "" : "  " + what) + "\n";
  }
  return text;
}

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

Offer offer_to_inspect(const Case& c) {
  Offer offer = find_offer(c, c.arch.empty() ? "gfx950" : c.arch);
  if (!c.arch.empty()) {
    std::erase_if(offer.binaries, [&](const Binary& binary) {
      return std::ranges::none_of(binary.targets,
                                  [&](const Target& target) { return target.runs_on(c.arch); });
    });
    if (offer.binaries.empty())
      throw ToolError("{} has no code for {}", offer.identity.name, c.arch);
  }
  for (Binary& binary : offer.binaries) {
    if (c.symbol.empty()) continue;
    const auto found = kernels_named(binary, c.symbol);
    if (found.empty()) only_kernel(binary, found, c.symbol);
    std::vector<KernelInfo> kept;
    kept.reserve(found.size());
    for (const KernelInfo* each : found) kept.push_back(*each);
    binary.kernels = std::move(kept);
  }
  return offer;
}

Json inspection(const Offer& offer) {
  Json report{{"name", offer.identity.name},
              {"sha256", offer.identity.sha256},
              {"commit", offer.identity.commit}};
  for (const Binary& binary : offer.binaries) {
    Json entry{{"format", binary.format}, {"kernels", Json::array()}};
    for (const Target& target : binary.targets)
      entry["targets"].push_back(target.arch + (target.is_ptx ? " (PTX)" : ""));
    if (binary.targets[0].arch == "gfx942" || binary.targets[0].arch == "gfx950") {
      entry["sim_lacks"] = SimModule(bytes_of(binary.image)).program().missing_instructions();
    }
    for (const KernelInfo& kernel : binary.kernels)
      entry["kernels"].push_back(kernel_report(kernel));
    report["binaries"].push_back(std::move(entry));
  }
  return report;
}

std::string inspection_text(const Json& report) {
  std::string text = report["name"].get<std::string>() + "\n";
  for (const char* key : {"sha256", "commit"}) {
    if (const std::string value = report[key]; !value.empty())
      text += fmt::format("  {:<9}  {}\n", key, value);
  }
  for (const Json& binary : report["binaries"]) {
    text += fmt::format("\n{} for {}\n", binary["format"].get<std::string>(),
                        join(binary["targets"].get<std::vector<std::string>>(), ", "));
    if (binary.contains("sim_lacks")) {
      const auto lacks = binary["sim_lacks"].get<std::vector<std::string>>();
      text += lacks.empty() ? "  sim has every instruction in it\n"
                            : fmt::format("  sim lacks  {}\n", join(lacks, ", "));
    }
    for (const Json& kernel : binary["kernels"]) text += kernel_text(kernel);
  }
  return text;
}

std::string draft_description(const Offer& offer) {
  const Binary& binary = offer.binaries.front();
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
      quoted(offer.identity.name), quoted(kernel.symbol),
      binary.vendor() == Vendor::host ? "" : geometry_draft(kernel), join(tensor_names(), " "),
      arguments);
}

}  // namespace pa
