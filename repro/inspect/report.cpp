#include "repro/inspect/report.hpp"

#include <map>

#include <nlohmann/json.hpp>

#include "repro/family/families.hpp"
#include "repro/family/kernel.hpp"
#include "repro/inspect/hazards.hpp"
#include "repro/inspect/overview.hpp"
#include "sim/hazard.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

Json kernel_report(const KernelInfo& kernel, const KernelFile& file) {
  const auto [family, doubt] = recognise(kernel);
  Json report{{"symbol", kernel.symbol},
              {"name", kernel.name},
              {"family", family != nullptr ? Json(family->name) : Json()},
              {"lds_bytes", kernel.lds_bytes},
              {"scratch_bytes", kernel.scratch_bytes},
              {"max_threads", std::max(kernel.max_threads, kernel.required_threads)},
              {"vgprs", kernel.vgprs},
              {"agprs", kernel.agprs},
              {"sgprs", kernel.sgprs},
              {"arguments", Json::array()}};
  if (!doubt.empty()) report["doubt"] = doubt;
  if (family != nullptr) {
    const KernelLimits limits = narrowed(family->supports, family->variants,
                                         {kernel.symbol, file.identity.name, file.listing});
    report["takes"] = what_it_takes(*family, limits.supports, [&](const std::string& name) {
      return fact_of({&kernel}, file, name);
    });
    report["symbol_gives_limits"] = limits.are_known;
    if (!family->versions.empty()) report["versions"] = family->versions;
    for (const LaunchDescription& launch : family->launches) {
      if (launch.may_run(kernel) && !launch.constants.empty())
        report["constants"] = recorded_constants(launch, kernel);
    }
  }
  if (kernel.triton) report["dynamic_lds_bytes"] = kernel.triton->shared_bytes;
  for (const KernelArgument& each : kernel.arguments) {
    report["arguments"].push_back(
        {{"name", each.name}, {"offset", each.offset}, {"size", each.size}, {"kind", each.kind}});
    if (!each.type.empty()) report["arguments"].back()["type"] = each.type;
  }
  return report;
}

std::string family_text(const Json& kernel) {
  if (!kernel["family"].is_null()) return kernel["family"];
  return follows_a_family(kernel["symbol"]) ? "that of the kernel which is launched before it"
                                            : "unknown; it needs --abi";
}

std::string arguments_text(const Json& arguments) {
  if (arguments.empty()) return "";
  size_t width = 12;
  for (const Json& each : arguments)
    width = std::max(width, each["name"].get<std::string>().size());
  std::string text = "  offset  size  argument\n";
  for (const Json& each : arguments) {
    const std::string name = each["name"];
    if (name == "pad") continue;
    text += fmt::format("  {:>6}  {:>4}", each["offset"].get<int>(), each["size"].get<int>());
    const std::string type = each.value("type", each["kind"].get<std::string>());
    const std::string what(trim(fmt::format("{:<{}} {}", name, width, type)));
    text += (what.empty() ? "" : "  " + what) + "\n";
  }
  return text;
}

std::string kernel_text(const Json& kernel) {
  std::string text = fmt::format("\n  kernel     {}\n  family     {}\n",
                                 kernel["name"].get<std::string>(), family_text(kernel));
  if (kernel.contains("doubt"))
    text += fmt::format("{:13}{}\n", "", kernel["doubt"].get<std::string>());
  if (kernel.contains("versions"))
    text += fmt::format("  ran with   {}\n", kernel["versions"].get<std::string>());
  const char* heading = "takes";
  for (const Json& phrase : kernel.value("takes", Json::array())) {
    text += fmt::format("  {:<11}{}\n", heading, phrase.get<std::string>());
    heading = "";
  }
  if (!kernel.value("symbol_gives_limits", true))
    text += fmt::format("{:13}or less: the symbol does not tell\n", "");
  std::vector<std::string> constants;
  for (const auto& [name, value] : kernel.value("constants", Constants()))
    constants.push_back(fmt::format("{}={}", name, value));
  if (!constants.empty()) text += fmt::format("  built for  {}\n", join(constants, " "));
  std::vector<std::string> resources;
  for (const auto& [key, unit] : {std::pair("lds_bytes", "bytes of LDS"),
                                  {"dynamic_lds_bytes", "bytes of dynamic LDS"},
                                  {"scratch_bytes", "bytes of scratch"},
                                  {"vgprs", "VGPRs"},
                                  {"agprs", "AGPRs"},
                                  {"sgprs", "SGPRs"},
                                  {"max_threads", "threads at most"}}) {
    if (const int64_t count = kernel.value(key, 0); count > 0)
      resources.push_back(fmt::format("{} {}", with_commas(count), unit));
  }
  if (!resources.empty()) text += fmt::format("  resources  {}\n", join(resources, ", "));
  return text + arguments_text(kernel["arguments"]);
}

Json hazards_report(const sim::Hazards& hazards) {
  Json report{{"hazards", Json::array()}, {"hazards_passed_over", hazards.passed_over}};
  for (const sim::Hazard& each : hazards.found) {
    report["hazards"].push_back({{"kind", each.kind},
                                 {"pc", fmt::format("{:#x}", each.user.pc)},
                                 {"text", each.text},
                                 {"distance", each.distance}});
  }
  return report;
}

/// A count of each kind, and the one whose instructions are nearest.
std::string hazards_text(const Json& binary) {
  const Json& hazards = binary["hazards"];
  std::map<std::string, std::vector<const Json*>> by_kind;
  for (const Json& each : hazards) by_kind[each["kind"]].push_back(&each);
  std::string text = hazards.empty()
                         ? "  no hazards\n"
                         : fmt::format("  {}, which hardware may survive; --json lists each\n",
                                       count_of(std::ssize(hazards), "hazard"));
  for (const auto& [kind, all] : by_kind) {
    const Json& nearest =
        *std::ranges::min(all, {}, [](const Json* it) { return it->at("distance").get<int>(); });
    text += fmt::format("  {:>6}  {}, as at {}: {}\n", with_commas(std::ssize(all)), kind,
                        nearest["pc"].get<std::string>(), nearest["text"].get<std::string>());
  }
  if (const int64_t count = binary["hazards_passed_over"]; count > 0)
    text += fmt::format("  hazards were not sought in the {} that sim lacks\n",
                        count_of(count, "instruction"));
  return text;
}

}  // namespace

Json inspection(const InspectedFile& subject) {
  const KernelFile& file = subject.file();
  Json report{{"name", file.identity.name},
              {"sha256", file.identity.sha256},
              {"commit", file.identity.commit}};
  const bool reads_code = !file.is_container || !needs_overview(subject);
  for (const Binary* binary : subject.binaries()) {
    Json entry{{"format", binary->format}, {"kernels", Json::array()}};
    entry["targets"] = texts_of(binary->targets, &Target::text);
    if (const auto& modes = binary->targets.front().modes; !modes.empty()) entry["modes"] = modes;
    if (!binary->place().empty()) entry["place"] = binary->place();
    const KernelRefs kernels = subject.kernels_in(*binary);
    if (const auto code = reads_code ? decoded_kernels(*binary, kernels) : std::nullopt) {
      entry["sim_lacks"] = code->program().missing_instructions();
      entry.update(hazards_report(sim::find_hazards(code->program())));
    }
    for (const KernelRef& kernel : kernels)
      entry["kernels"].push_back(kernel_report(*kernel.info, file));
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
    if (binary.contains("place"))
      text += fmt::format("  place      {}\n", binary["place"].get<std::string>());
    if (binary.contains("modes"))
      text += fmt::format("  modes      {}\n",
                          join(binary["modes"].get<std::vector<std::string>>(), ", "));
    if (binary.contains("sim_lacks")) {
      const auto lacks = binary["sim_lacks"].get<std::vector<std::string>>();
      text += lacks.empty() ? "  sim has every instruction in it\n"
                            : fmt::format("  sim lacks  {}\n", join(lacks, ", "));
    }
    for (const Json& kernel : binary["kernels"]) text += kernel_text(kernel);
    if (binary.contains("hazards")) text += "\n" + hazards_text(binary);
  }
  return text;
}

}  // namespace pa
