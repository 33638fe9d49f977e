// JSON is nlohmann's. Its full header is slow to compile, so this one only declares the type.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace pa {

using Json = nlohmann::ordered_json;

/// One line, with no line end. Bytes that are not UTF-8 are replaced.
std::string json_line(const Json& value);

/// Takes a text piece by piece, so that a large one is never whole in memory.
using Sink = std::function<void(std::string_view)>;

/// Writes `head` with one more member: the array `key` of `count` items, each on a line of its own.
/// Only one item exists at a time, so there can be a million.
void write_json_with_array(Json head, const std::string& key, size_t count,
                           const std::function<Json(size_t)>& item, const Sink& sink);

}  // namespace pa
