// The JSON files of a result folder, which each say their schema.
#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/json_depth.hpp"

namespace pa::sweep {

constexpr int folder_schema = 1;

/// What `read` makes of the file. Throws UsageError on damage, and on a schema from a later
/// release.
template <class Read>
auto read_versioned(const std::string& path, Read read) {
  const std::string text = read_text_file(path);
  double schema = 0;  // Which any number fits.
  try {
    if (is_nested_too_deeply(text)) throw UsageError("it is nested too deeply");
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

}  // namespace pa::sweep
