#include "sweep/audit/result.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "repro/case/record.hpp"
#include "support/text.hpp"

namespace pa::sweep::audit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputChange, compared, changed, error_before, error_now)

namespace {

Json finding_to_json(const Finding& finding) {
  Json object{{"label", finding.label}, {"reason", finding.reason}, {"command", finding.command}};
  if (finding.status) object["status"] = name_of(*finding.status);
  object["needs"] = name_of(finding.tier);
  object["fault"] = finding.fault;
  object["effect"] = finding.effect;
  object["trigger"] = finding.trigger;
  if (finding.is_unused) object["unused"] = true;
  return object;
}

std::optional<Status> status_in(const Json& object) {
  if (!object.contains("status")) return std::nullopt;
  return parse_enum<Status>(object["status"].get<std::string>());
}

Finding finding_from_json(const Json& object) {
  return {.label = object.at("label"),
          .reason = object.at("reason"),
          .command = object.at("command"),
          .status = status_in(object),
          .tier = parse_enum<Tier>(object.at("needs").get<std::string>()),
          .fault = object.at("fault"),
          .effect = object.at("effect"),
          .trigger = object.at("trigger"),
          .is_unused = object.value("unused", false)};
}

Json hazard_to_json(const Hazard& hazard) {
  Json object{{"kind", hazard.kind}, {"pc", hazard.pc}, {"text", hazard.text}};
  if (hazard.status) object["status"] = name_of(*hazard.status);
  if (!hazard.schedule.empty())
    object.update({{"schedule", hazard.schedule}, {"command", hazard.command}});
  return object;
}

Hazard hazard_from_json(const Json& object) {
  return {object.at("kind"),
          object.at("pc"),
          object.at("text"),
          status_in(object),
          object.value("schedule", ""),
          object.value("command", "")};
}

}  // namespace

std::span<const Spelling> spellings_like(Tier /*any*/) {
  static constexpr auto table =
      std::to_array<Spelling>({{"nothing"}, {"padding"}, {"poison"}, {"huge-cache"}});
  return table;
}

std::span<const Spelling> spellings_like(Status /*any*/) {
  static constexpr auto table = std::to_array<Spelling>({{"new"}, {"fixed"}, {"same"}});
  return table;
}

bool BinaryResult::has_new_hazard() const { return std::ranges::any_of(hazards, &Hazard::counts); }

std::optional<double> BinaryResult::share() const {
  if (coverage.empty()) return std::nullopt;
  return share_reached(coverage);
}

std::string binaries_text(int64_t count) {
  return with_commas(count) + (count == 1 ? " binary" : " binaries");
}

Json result_to_json(const BinaryResult& result) {
  Json object{{"path", result.path},
              {"arch", result.arch},
              {"sha256", result.sha256},
              {"cases", result.cases},
              {"coverage", result.share() ? Json(*result.share()) : Json()},
              {"findings", Json::array()},
              {"hazards", Json::array()}};
  for (const Finding& finding : result.findings)
    object["findings"].push_back(finding_to_json(finding));
  for (const Hazard& hazard : result.hazards) object["hazards"].push_back(hazard_to_json(hazard));
  if (!result.has_family) object["known_family"] = false;
  if (!result.kernel.empty()) object["kernel"] = result.kernel;
  if (result.output) object["output"] = nlohmann::json(*result.output);
  object["notes"] = result.notes;
  if (!result.problem.empty()) object["problem"] = result.problem;
  object["device"] = result.device;
  object["simulated"] = result.is_simulated;
  object["kernels"] = coverage_to_json(result.coverage);
  return object;
}

BinaryResult result_from_json(const Json& object) {
  BinaryResult result{.path = object.at("path"),
                      .arch = object.at("arch"),
                      .sha256 = object.at("sha256"),
                      .has_family = object.value("known_family", true),
                      .kernel = object.value("kernel", ""),
                      .device = object.at("device"),
                      .is_simulated = object.at("simulated"),
                      .cases = object.at("cases"),
                      .coverage = coverage_from_json(object.at("kernels")),
                      .notes = object.at("notes").get<std::vector<std::string>>(),
                      .problem = object.value("problem", "")};
  for (const Json& finding : object.at("findings"))
    result.findings.push_back(finding_from_json(finding));
  for (const Json& hazard : object.value("hazards", Json::array()))
    result.hazards.push_back(hazard_from_json(hazard));
  if (object.contains("output"))
    result.output = nlohmann::json(object["output"]).get<OutputChange>();
  return result;
}

}  // namespace pa::sweep::audit
