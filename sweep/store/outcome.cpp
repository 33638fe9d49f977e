#include "sweep/store/outcome.hpp"

#include <charconv>
#include <map>

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include "support/bytes.hpp"
#include "support/errors.hpp"
#include "support/parallel.hpp"
#include "support/posix.hpp"

namespace pa::sweep {
namespace {

/// Picks a few members out of a record as the parser passes them, and builds no tree.
class Picker {
 public:
  Outcome outcome;
  Setting setting;
  int64_t schema = 0;

  /// False for a damaged line.
  bool read(std::string_view line) {
    if (!Json::sax_parse(line, this) || schema < 1) return false;
    if (schema > record_schema) return true;
    outcome.flaky = verdict_ == "FLAKY";
    try {
      outcome.verdict = parse_verdict(outcome.flaky ? finding_ : verdict_);
    } catch (const UsageError&) {
      return false;
    }
    const char* end = id_.data() + id_.size();
    return !id_.empty() && !outcome.label.empty() &&
           std::from_chars(id_.data(), end, outcome.id, 16).ptr == end;
  }

  bool string(std::string& text) {
    if (std::string* target = text_target()) *target = text;
    return true;
  }
  bool number_float(double value, const std::string& /*text*/) {
    if (at("seconds", "total")) outcome.seconds = value;
    return true;
  }
  bool number_integer(int64_t value) {
    if (depth_ == 1 && outer_ == "schema") schema = value;
    if (at("device", "index")) setting.device.index = value;
    return true;
  }
  bool number_unsigned(uint64_t value) { return number_integer(static_cast<int64_t>(value)); }
  bool key(std::string& name) {
    if (depth_ <= 2) (depth_ == 1 ? outer_ : inner_) = name;
    return true;
  }
  bool start_object(size_t /*size*/) { return ++depth_ > 0; }
  bool start_array(size_t /*size*/) { return ++depth_ > 0; }
  bool end_object() { return depth_-- > 0; }
  bool end_array() { return depth_-- > 0; }
  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool binary(Json::binary_t& /*bytes*/) { return true; }
  static bool parse_error(size_t /*at*/, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    return false;
  }

 private:
  bool at(std::string_view outer, std::string_view inner) const {
    return depth_ == 2 && outer_ == outer && inner_ == inner;
  }

  std::string* text_target() {
    using Targets = std::initializer_list<std::pair<std::string_view, std::string*>>;
    const auto pick = [](std::string_view name, Targets targets) {
      const auto* found = std::ranges::find(targets, name, &Targets::value_type::first);
      return found == targets.end() ? nullptr : found->second;
    };
    if (depth_ == 1) {
      return pick(outer_, {{"id", &id_},
                           {"verdict", &verdict_},
                           {"finding", &finding_},
                           {"label", &outcome.label},
                           {"reason", &outcome.reason},
                           {"detail", &outcome.detail},
                           {"command", &outcome.command},
                           {"expected", &outcome.expected}});
    }
    if (auto& it = setting.kernel; depth_ == 2 && outer_ == "kernel") {
      return pick(inner_, {{"name", &it.name},
                           {"symbol", &it.symbol},
                           {"arch", &it.arch},
                           {"sha256", &it.sha256},
                           {"commit", &it.commit}});
    }
    if (auto& it = setting.device; depth_ == 2 && outer_ == "device") {
      return pick(inner_, {{"kind", &it.kind}, {"name", &it.name}, {"runtime", &it.runtime}});
    }
    return nullptr;
  }

  int depth_ = 0;
  std::string outer_;
  std::string inner_;
  std::string id_;
  std::string verdict_;
  std::string finding_;
};

class FileReader {
 public:
  explicit FileReader(std::string path) : path_(std::move(path)) {}

  RecordFile read(int fd) {
    constexpr size_t batch_bytes = 4 * MiB;
    std::string text;
    for (bool more = true; more;) {
      const size_t goal = text.size() + batch_bytes;
      while (more && text.size() < goal) more = read_some(fd, text);
      const size_t whole = text.rfind('\n') + 1;
      take_lines(std::string_view(text).substr(0, whole));
      text.erase(0, whole);
    }
    file_.torn = !text.empty();
    return std::move(file_);
  }

 private:
  void take_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    for (; !text.empty(); text.remove_prefix(lines.back().size() + 1)) {
      lines.push_back(text.substr(0, text.find('\n')));
    }
    std::vector<std::optional<Picker>> pickers(lines.size());
    parallel_for(std::ssize(lines), lines.size() > 1000 ? std::min(available_cores(), 8) : 1,
                 [&](int64_t i) {
                   if (!pickers[i].emplace().read(lines[i])) pickers[i].reset();
                 });
    for (size_t i = 0; i < lines.size(); offset_ += lines[i++].size() + 1) {
      ++line_;
      if (pickers[i]) {
        keep(*pickers[i], lines[i].size());
      } else if (lines[i].find_first_not_of(" \r") != std::string_view::npos) {
        file_.damaged_lines.push_back(line_);
      }
    }
  }

  void keep(Picker& picked, size_t length) {
    if (picked.schema > record_schema) {
      throw UsageError("{}:{} has schema {}, from a later release; this one reads up to {}", path_,
                       line_, picked.schema, record_schema);
    }
    const auto& [kernel, device] = picked.setting;
    auto& shared = settings_[kernel.name + kernel.symbol + kernel.arch + kernel.sha256 +
                             kernel.commit + device_text(device) + device.runtime];
    if (!shared) shared = std::make_shared<Setting>(picked.setting);
    picked.outcome.setting = shared;
    picked.outcome.offset = offset_;
    picked.outcome.length = length;
    file_.outcomes.push_back(std::move(picked.outcome));
  }

  std::string path_;
  RecordFile file_;
  std::map<std::string, std::shared_ptr<const Setting>> settings_;
  uint64_t offset_ = 0;
  int64_t line_ = 0;
};

}  // namespace

int Outcome::severity() const {
  if (is_finding(verdict)) return flaky ? 3 : 4;
  return verdict == Verdict::error ? 2 : (verdict == Verdict::ok ? 1 : 0);
}

RecordFile read_records(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() && errno == ENOENT) return {};
  if (!file.is_open()) throw_errno("cannot read " + path);
  return FileReader(path).read(file.get());
}

std::string device_text(const DeviceIdentity& device) {
  if (device.kind.empty()) return "";
  if (device.is_simulated()) return "sim (simulated on the CPU)";
  return fmt::format("{}{} ({}{}{})", device.kind,
                     device.index ? fmt::format(":{}", *device.index) : "", device.name,
                     device.runtime.empty() ? "" : ", ", device.runtime);
}

}  // namespace pa::sweep
