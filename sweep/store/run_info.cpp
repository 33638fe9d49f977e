#include "sweep/store/run_info.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <nlohmann/json.hpp>
#include <sys/utsname.h>
#include <unistd.h>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/posix.hpp"
#include "support/version.hpp"
#include "sweep/output.hpp"

namespace pa::sweep {
namespace {

using Texts = std::vector<std::string>;
using TextMap = std::map<std::string, std::string>;

/// Result folders get attached to public issues, so this lists what to keep, not what to hide.
bool is_worth_keeping(std::string_view name) {
  constexpr std::array prefixes{"HIP_",  "HSA_", "AMD_",   "ROCR_",    "ROCM_",       "GPU_",
                                "CUDA_", "PA_",  "AITER_", "PYTORCH_", "SLURM_JOB_ID"};
  constexpr std::array secrets{"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CRED", "LICENSE"};
  return std::ranges::any_of(prefixes, [&](const char* each) { return name.starts_with(each); }) &&
         std::ranges::none_of(
             secrets, [&](const char* each) { return name.find(each) != std::string_view::npos; });
}

std::string axes_json(const Axes& axes) {
  std::vector<std::pair<std::string, std::string>> members;
  for (const Axis& axis : axes) members.emplace_back(axis.field->key(), json_strings(axis.values));
  return json_object(members);
}

Axes axes_from(const Json& object) {
  Axes axes;
  Case scratch;
  for (const auto& [key, values] : object.items()) {
    Axis& axis = axis_for(axes, &field(key));
    values.get_to(axis.values);
    if (axis.values.empty()) throw UsageError("{} has no values", key);
    for (const std::string& value : axis.values) axis.field->set(scratch, value);
  }
  return axes;
}

/// Written as text, since a spreadsheet of cases can have a million grids.
std::string work_json(const Matrix& matrix, const Texts& gpus) {
  Texts grids;
  for (const Grid& grid : matrix.grids) {
    grids.push_back("\n" + json_object({{"name", json_string(grid.name)},
                                        {"role", json_string(role_name(grid.role))},
                                        {"axes", axes_json(grid.axes)}}));
  }
  Texts expectations;
  for (const Expectation& known : matrix.expectations) {
    expectations.push_back("\n" + json_object({{"where", axes_json(known.where)},
                                               {"verdict", json_string(known.verdict)},
                                               {"reason", json_string(known.reason)},
                                               {"runtime", json_strings(known.runtimes)},
                                               {"sha256", json_strings(known.hashes)}}));
  }
  return json_object(
      {{"schema", std::to_string(folder_schema)},
       {"title", json_string(matrix.title)},
       {"exec", Json(matrix.exec).dump(-1, ' ', false, Json::error_handler_t::replace)},
       {"trials", std::to_string(matrix.trials)},
       {"sample", std::to_string(matrix.sample)},
       {"sample_seed", std::to_string(matrix.sample_seed)},
       {"gpus", json_strings(gpus)},
       {"grids", json_array(grids)},
       {"expectations", json_array(expectations)}});
}

template <class Read>
auto read_versioned(const std::string& path, Read read) {
  const std::string text = read_text_file(path);
  int64_t schema = 0;
  try {
    const Json object = Json::parse(text);
    schema = object.at("schema");
    if (schema <= folder_schema) return read(object);
  } catch (const std::exception& error) {
    throw UsageError("{} is damaged ({}); restore it, or run the sweep into a new folder", path,
                     error.what());
  }
  throw UsageError("{} has schema {}, from a later release; this one reads up to {}", path, schema,
                   folder_schema);
}

}  // namespace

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
  object["kernels"] = Json::array();
  for (const KernelIdentity& kernel : info.kernels) {
    object["kernels"].push_back(record_to_json({.kernel = kernel})["kernel"]);
  }
  object["devices"] = Json::array();
  for (const DeviceIdentity& device : info.devices) {
    object["devices"].push_back(record_to_json({.device = device})["device"]);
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
                   .incidents = object.at("incidents").get<Texts>()};
  });
}

std::string matrix_to_json(const Matrix& matrix) { return work_json(matrix, matrix.gpus) + "\n"; }

Matrix read_stored_matrix(const std::string& path) {
  return read_versioned(path, [](const Json& object) {
    Matrix matrix{.title = object.at("title"),
                  .gpus = object.at("gpus").get<Texts>(),
                  .exec = object.at("exec"),
                  .trials = object.at("trials"),
                  .sample = object.at("sample"),
                  .sample_seed = object.at("sample_seed")};
    for (const Json& grid : object.at("grids")) {
      matrix.grids.push_back({grid.at("name"),
                              grid.at("role") == "cell" ? Role::cell : Role::control,
                              axes_from(grid.at("axes"))});
    }
    if (std::ranges::count(matrix.grids, Role::cell, &Grid::role) == 0) {
      throw UsageError("it has no cells");
    }
    for (const Json& known : object.at("expectations")) {
      matrix.expectations.push_back({axes_from(known.at("where")), known.at("verdict"),
                                     known.at("reason"), known.at("runtime").get<Texts>(),
                                     known.at("sha256").get<Texts>()});
    }
    return matrix;
  });
}

bool same_work(const Matrix& a, const Matrix& b) { return work_json(a, {}) == work_json(b, {}); }

}  // namespace pa::sweep
