#include "sweep/store/run_info.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/utsname.h>
#include <unistd.h>

#include "support/posix.hpp"
#include "support/version.hpp"
#include "sweep/store/versioned.hpp"

namespace pa::sweep {
namespace {

using Texts = std::vector<std::string>;
using TextMap = std::map<std::string, std::string>;

/// Result folders get attached to public issues, so only known prefixes are kept.
bool is_worth_keeping(std::string_view name) {
  constexpr std::array prefixes{"HIP_",  "HSA_", "AMD_",   "ROCR_",    "ROCM_",       "GPU_",
                                "CUDA_", "PA_",  "AITER_", "PYTORCH_", "SLURM_JOB_ID"};
  constexpr std::array secrets{"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CRED", "LICENSE"};
  return std::ranges::any_of(prefixes, [&](const char* each) { return name.starts_with(each); }) &&
         std::ranges::none_of(
             secrets, [&](const char* each) { return name.find(each) != std::string_view::npos; });
}

}  // namespace

void RunInfo::add_incidents_of(const RunInfo& other_shard) {
  for (const std::string& incident : other_shard.incidents) {
    const std::string text = fmt::format("{}: {}", other_shard.host, incident);
    if (std::ranges::count(incidents, text) == 0) incidents.push_back(text);
  }
}

RunInfo describe_machine() {
  RunInfo info{.tool = fmt::format("pa-sweep {}", version())};
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%FT%TZ", std::gmtime(&now));
  info.started = stamp.data();

  utsname names{};
  checked("uname", [&] { return uname(&names); });
  info.host = names.nodename;
  info.system = fmt::format("{} {} {}", names.sysname, names.release, names.machine);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    if (is_worth_keeping(name)) info.environment[name] = text.substr(text.find('=') + 1);
  }
  return info;
}

std::string run_info_to_json(const RunInfo& info) {
  Json object = Json::object();
  object["schema"] = folder_schema;
  object["tool"] = info.tool;
  object["started"] = info.started;
  object["command"] = info.command;
  object["host"] = info.host;
  object["system"] = info.system;
  object["shard"] = info.shard.text();
  object["environment"] = info.environment;
  object["files"] = info.files;
  object["replaced"] = info.replaced;
  object["kernels"] = Json::array();
  for (const KernelIdentity& kernel : info.kernels) {
    object["kernels"].push_back(identity_to_json(kernel));
  }
  object["devices"] = Json::array();
  for (const DeviceIdentity& device : info.devices) {
    object["devices"].push_back(identity_to_json(device));
  }
  object["incidents"] = info.incidents;
  return object.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

// The kernels and devices are left empty: the records have them, cell by cell.
RunInfo read_run_info(const std::string& path) {
  return read_versioned(path, [](const Json& object) {
    return RunInfo{.tool = object.at("tool"),
                   .started = object.at("started"),
                   .command = object.at("command"),
                   .host = object.at("host"),
                   .system = object.at("system"),
                   .shard = Shard::parse(object.at("shard").get<std::string>()),
                   .environment = object.at("environment").get<TextMap>(),
                   .files = object.at("files").get<TextMap>(),
                   .replaced = object.value("replaced", std::set<std::string>()),
                   .incidents = object.at("incidents").get<Texts>()};
  });
}

}  // namespace pa::sweep
