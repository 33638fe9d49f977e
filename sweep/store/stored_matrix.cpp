#include "sweep/store/stored_matrix.hpp"

#include <algorithm>

#include "sweep/escape.hpp"
#include "sweep/store/versioned.hpp"

namespace pa::sweep {
namespace {

Json axes_to_json(const Axes& axes) {
  Json object = Json::object();
  for (const Axis& axis : axes) object[axis.field->key()] = axis.values;
  return object;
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

Json expectation_to_json(const Expectation& known) {
  Json object{{"where", axes_to_json(known.where)},
              {"verdict", known.verdict},
              {"reason", printable(known.reason)},
              {"runtime", known.runtimes},
              {"sha256", known.hashes}};
  if (!known.buffers.empty()) object["buffer"] = known.buffers;
  if (!known.kinds.empty()) object["kind"] = known.kinds;
  return object;
}

Expectation expectation_from(const Json& known) {
  return {axes_from(known.at("where")),
          known.at("verdict"),
          known.at("reason"),
          known.at("runtime").get<std::vector<std::string>>(),
          known.at("sha256").get<std::vector<std::string>>(),
          known.value("buffer", std::vector<std::string>()),
          known.value("kind", std::vector<std::string>())};
}

/// A spreadsheet of cases can have a million grids.
std::string work_to_json(const Matrix& matrix, const std::vector<std::string>& gpus) {
  Json head{{"schema", folder_schema},
            {"title", printable(matrix.title)},
            {"exec", matrix.exec},
            {"trials", matrix.trials},
            {"sample", matrix.sample},
            {"sample_seed", matrix.sample_seed},
            {"gpus", gpus},
            {"expectations", Json::array()}};
  if (matrix.coverage) head["coverage"] = true;
  for (const Expectation& known : matrix.expectations)
    head["expectations"].push_back(expectation_to_json(known));
  const auto grid_at = [&](size_t i) {
    const Grid& grid = matrix.grids[i];
    return Json{{"name", printable(grid.name)},
                {"role", role_name(grid.role)},
                {"axes", axes_to_json(grid.axes)}};
  };
  std::string text;
  write_json_with_array(std::move(head), "grids", matrix.grids.size(), grid_at,
                        [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace

std::string matrix_to_json(const Matrix& matrix) { return work_to_json(matrix, matrix.gpus); }

Matrix read_stored_matrix(const std::string& path) {
  return read_versioned(path, [](const Json& object) {
    Matrix matrix{.title = object.at("title"),
                  .gpus = object.at("gpus").get<std::vector<std::string>>(),
                  .exec = object.at("exec"),
                  .trials = object.at("trials"),
                  .sample = object.at("sample"),
                  .sample_seed = object.at("sample_seed"),
                  .coverage = object.value("coverage", false)};
    for (const Json& grid : object.at("grids")) {
      matrix.grids.push_back({grid.at("name"),
                              grid.at("role") == "cell" ? Role::cell : Role::control,
                              axes_from(grid.at("axes"))});
    }
    if (std::ranges::count(matrix.grids, Role::cell, &Grid::role) == 0) {
      throw UsageError("it has no cells");
    }
    for (const Json& known : object.at("expectations"))
      matrix.expectations.push_back(expectation_from(known));
    return matrix;
  });
}

bool same_work(const Matrix& a, const Matrix& b) {
  return work_to_json(a, {}) == work_to_json(b, {});
}

}  // namespace pa::sweep
