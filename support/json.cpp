#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace pa {

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void write_json_with_array(Json head, const std::string& key, size_t count,
                           const std::function<Json(size_t)>& item, const Sink& sink) {
  constexpr std::string_view closing = "]}";
  head[key] = Json::array();
  const std::string frame = json_line(head);
  sink(std::string_view(frame).substr(0, frame.size() - closing.size()));
  for (size_t i = 0; i < count; ++i) {
    sink(i == 0 ? "\n" : ",\n");
    sink(json_line(item(i)));
  }
  sink("\n");
  sink(closing);
  sink("\n");
}

}  // namespace pa
