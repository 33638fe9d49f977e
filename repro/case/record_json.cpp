// A Record as JSON. Each part lists its members once, for both writing and reading.
#include <cmath>
#include <cstdlib>

#include <nlohmann/json.hpp>

#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "repro/case/record.hpp"
#include "repro/case/spelling.hpp"
#include "support/demangle.hpp"
#include "support/errors.hpp"

namespace pa {

// A kernel can have thousands of gaps, so each is a bare array.
void to_json(Json& array, const CodeGap& gap) {
  array = {gap.first, gap.count, gap.address, gap.end_address};
}

void from_json(const Json& array, CodeGap& gap) {
  gap = {array.at(0), array.at(1), array.at(2), array.at(3)};
}

void to_json(Json& number, const OutputValue& it) {
  if (std::isfinite(it.value)) {
    number = it.value;
  } else {
    number = std::isnan(it.value) ? "nan" : fmt::format("{}", it.value);
  }
}

void from_json(const Json& number, OutputValue& it) {
  it.value = number.is_string() ? std::strtod(number.get<std::string>().c_str(), nullptr)
                                : number.get<double>();
}

namespace {

void members(Fault& it, auto&& visit) {
  visit("kind", it.kind);
  visit("buffer", it.buffer);
  visit("access", it.access);
  visit("buffer_bytes", it.buffer_bytes);
  visit("offset", it.offset);
  visit("past_end", it.past_end);
  visit("before_start", it.before_start);
  visit("reach_bytes", it.reach_bytes);
  visit("address", it.address);
  visit("pc", it.pc);
  visit("instruction", it.instruction);
  visit("workgroup", it.workgroup);
  visit("wave", it.wave);
  visit("lane", it.lane);
  visit("message", it.message);
  visit("trace", it.trace);
}

void members(Cause& it, auto&& visit) {
  visit("kind", it.kind);
  visit("text", it.text);
  visit("tokens", it.tokens);
  visit("residual", it.residual);
}

void members(TracedStore& it, auto&& visit) {
  visit("pc", it.pc);
  visit("instruction", it.instruction);
  visit("workgroup", it.workgroup);
  visit("wave", it.wave);
  visit("lane", it.lane);
  visit("trace", it.trace);
}

void members(Mismatch& it, auto&& visit) {
  visit("kind", it.kind);
  visit("sequence", it.sequence);
  visit("token", it.token);
  visit("head", it.head);
  visit("error", it.error);
  visit("limit", it.limit);
  visit("buffer", it.buffer);
  visit("offset", it.offset);
  visit("unwritten_sequences", it.unwritten_sequences);
  visit("nan_sequences", it.nan_sequences);
  visit("wrong_sequences", it.wrong_sequences);
  visit("element", it.element);
  visit("got", it.got);
  visit("expected", it.expected);
  visit("probe", it.probe);
  visit("rows_wrong", it.rows_wrong);
  visit("rows_compared", it.rows_compared);
  visit("pattern", it.pattern);
  visit("cause", it.cause);
  visit("store", it.store);
}

void members(KernelIdentity& it, auto&& visit) {
  visit("name", it.name);
  visit("symbol", it.symbol);
  visit("arch", it.arch);
  visit("sha256", it.sha256);
  visit("commit", it.commit);
}

void members(DeviceIdentity& it, auto&& visit) {
  visit("kind", it.kind);
  visit("name", it.name);
  visit("runtime", it.runtime);
  visit("index", it.index);
}

void members(Checked& it, auto&& visit) {
  visit("rows", it.rows);
  visit("of_rows", it.of_rows);
  visit("error", it.error);
  visit("limit", it.limit);
  visit("output_crc32", it.output_crc32);
}

void members(StressReport& it, auto&& visit) {
  visit("calls", it.calls);
  visit("graphs", it.graphs);
  visit("refused_shapes", it.refused_shapes);
  visit("window", it.window);
  visit("needs_overlap", it.needs_overlap);
  visit("command", it.command);
}

void members(KernelCoverage& it, auto&& visit) {
  visit("sha256", it.sha256);
  visit("arch", it.arch);
  visit("symbol", it.symbol);
  visit("instructions", it.instructions);
  visit("gaps", it.gaps);
}

/// The parts of a record that are left out when they are empty.
void members(Record& it, auto&& visit) {
  visit("resolved", it.resolved);
  visit("kernel", it.kernel);
  visit("binaries", it.binaries);
  visit("files", it.files);
  visit("device", it.device);
  visit("fault", it.fault);
  visit("mismatch", it.mismatch);
  visit("checked", it.checked);
  visit("stress", it.stress);
  visit("unjudged", it.unjudged);
  visit("coverage", it.coverage);
  visit("blind_spots", it.blind_spots);
  visit("tensors", it.tensors);
  visit("notes", it.notes);
  visit("caution", it.caution);
  visit("unused", it.unused);
  visit("plan", it.plan);
}

template <class T>
concept Part = requires(T part) { members(part, [](const char*, auto&) {}); };

template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <class T>
concept Parts = Part<typename T::value_type>;

struct MemberWriter {
  Json& object;

  template <class T>
  void operator()(const char* key, T& value) const {
    if constexpr (Optional<T>) {
      if (value) (*this)(key, *value);
    } else if constexpr (Part<T>) {
      Json part = Json::object();
      members(value, MemberWriter{part});
      object[key] = std::move(part);
    } else if constexpr (Parts<T>) {
      for (auto& item : value) members(item, MemberWriter{object[key].emplace_back()});
    } else if constexpr (std::is_enum_v<T>) {
      object[key] = name_of(value);
    } else {
      if constexpr (requires { value.empty(); }) {
        if (value.empty()) return;
      }
      object[key] = value;
    }
  }
};

struct MemberReader {
  const Json& object;

  template <class T>
  void operator()(const char* key, T& value) const {
    const auto found = object.find(key);
    if (found == object.end() || found->is_null()) return;
    if constexpr (Optional<T>) {
      (*this)(key, value.emplace());
    } else if constexpr (Part<T>) {
      members(value, MemberReader{*found});
    } else if constexpr (Parts<T>) {
      for (const Json& item : *found) members(value.emplace_back(), MemberReader{item});
    } else if constexpr (std::is_enum_v<T>) {
      value = parse_enum<T>(found->get<std::string>());
    } else {
      found->get_to(value);
    }
  }
};

Json value_of(const Field& field, const Case& c) {
  std::string text = field.get(c);
  if (text.empty() || !field.applies(c)) return nullptr;
  switch (field.kind()) {
    case Field::Kind::integer:
      return parse_integer(text);
    case Field::Kind::real:
      return parse_real(text);
    case Field::Kind::yes_no:
      return parse_yes_no(text);
    default:
      return text;
  }
}

}  // namespace

Json case_to_json(const Case& c) {
  Json object = Json::object();
  for (const Field& each : fields()) object[each.key()] = value_of(each, c);
  return object;
}

Case case_from_json(const Json& object) {
  if (!object.is_object()) throw UsageError("a case is a JSON object");
  Case c;
  for (const auto& [key, value] : object.items()) {
    if (value.is_structured()) throw UsageError("the case's '{}' is not a single value", key);
    if (value.is_null()) continue;
    field(key).set(c, value.is_string() ? value.get<std::string>() : value.dump());
  }
  return c;
}

Json record_to_json(const Record& record) {
  Json object{{"schema", record_schema},
              {"verdict", verdict_name(record.verdict)},
              {"call", record.call ? Json(*record.call) : Json()},
              {"label", record.label()},
              {"reason", record.reason},
              {"case", case_to_json(record.c)}};
  members(const_cast<Record&>(record), MemberWriter{object});  // The writer only reads.
  if (const std::string name = demangled(record.kernel.symbol); name != record.kernel.symbol)
    object["kernel"]["demangled"] = name;
  object["device"] = identity_to_json(record.device);
  object["command"] = case_command(record.c);
  object["seconds"] = {{"total", record.total_seconds}, {"kernel", record.kernel_seconds}};
  return object;
}

Record record_without_case(const Json& object) {
  try {
    if (const int64_t schema = object.at("schema"); schema > record_schema) {
      throw UsageError("the record has schema {}, from a later release; this one reads up to {}",
                       schema, record_schema);
    }
    Record record{.verdict = parse_verdict(object.at("verdict").get<std::string>())};
    const MemberReader read{object};
    read("call", record.call);
    read("reason", record.reason);
    members(record, read);
    record.total_seconds = object.at("seconds").at("total");
    record.kernel_seconds = object.at("seconds").at("kernel");
    return record;
  } catch (const Json::exception& error) {
    throw UsageError("damaged record: {}", error.what());
  }
}

Record record_from_json(const Json& object) {
  Record record = record_without_case(object);
  record.c = case_from_json(object.value("case", Json()));
  // Every field has a value there, and only beside --fit does that mean that it was given.
  if (!record.c.fit) record.c.given.reset();
  return record;
}

Json coverage_to_json(Coverage coverage) {
  Json kernels = Json::array();
  for (KernelCoverage& kernel : coverage) members(kernel, MemberWriter{kernels.emplace_back()});
  return kernels;
}

Coverage coverage_from_json(const Json& kernels) {
  Coverage coverage;
  for (const Json& kernel : kernels) members(coverage.emplace_back(), MemberReader{kernel});
  return coverage;
}

Json identity_to_json(KernelIdentity kernel) {
  Json object = Json::object();
  members(kernel, MemberWriter{object});
  return object;
}

Json identity_to_json(DeviceIdentity device) {
  Json object = Json::object();
  members(device, MemberWriter{object});
  if (device.kind) object["simulated"] = device.is_simulated();
  return object;
}

}  // namespace pa
