#include "sweep/store/outcome.hpp"

#include <csignal>
#include <map>

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include "repro/case/spelling.hpp"
#include "support/bytes.hpp"
#include "support/errors.hpp"
#include "support/json_depth.hpp"
#include "support/parallel.hpp"
#include "support/posix.hpp"

namespace pa::sweep {
namespace {

/// One line of a file of records, with the record's own parser doing the reading.
struct Line {
  int64_t schema = 0;
  Outcome outcome;
  Setting setting;
  Coverage coverage;
};

/// A report has the cell's fields from the matrix, and they are most of the line.
bool is_needed(int depth, Json::parse_event_t event, const Json& parsed) {
  return depth != 1 || event != Json::parse_event_t::key || parsed != "case";
}

/// Nothing for a damaged line.
std::optional<Line> read_line(std::string_view text) {
  if (is_nested_too_deeply(text)) return std::nullopt;
  try {
    Json object = Json::parse(text, is_needed);
    Line line{object.at("schema")};
    if (line.schema > record_schema) return line;
    Outcome& outcome = line.outcome;
    outcome.flaky = object.at("verdict") == "FLAKY";
    if (outcome.flaky) object["verdict"] = object.at("finding");
    Record record = record_without_case(object);
    outcome.verdict = record.verdict;
    outcome.signature = Signature(record);
    outcome.compared_nothing =
        record.verdict == Verdict::ok && record.checked && record.checked->rows == 0;
    outcome.reason = std::move(record.reason);
    outcome.seconds = record.total_seconds;
    outcome.label = object.at("label");
    outcome.detail = object.value("detail", "");
    outcome.command = object.value("command", "");
    outcome.expected = object.value("expected", "");
    if (record.stress) outcome.stress = std::make_shared<StressReport>(*record.stress);
    line.setting = {record.kernel, record.device, record.all_binaries(), record.files,
                    record.caution};
    line.coverage = std::move(record.coverage);
    const auto id = id_from(object.at("id").get<std::string>());
    if (line.schema < 1 || !id) return std::nullopt;
    outcome.id = *id;
    return line;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

std::string key_of(const Setting& setting) {
  const KernelIdentity& kernel = setting.kernel;
  std::string key = kernel.name + kernel.symbol + kernel.arch + kernel.sha256 + kernel.commit +
                    device_text(setting.device) + setting.device.runtime + setting.caution;
  for (const KernelIdentity& binary : setting.binaries)
    key.append(binary.name).append(binary.sha256);
  for (const auto& [path, hash] : setting.files) key.append(path).append(hash);
  return key;
}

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
    std::vector<std::optional<Line>> read(lines.size());
    parallel_for(std::ssize(lines), lines.size() > 1000 ? std::min(available_cores(), 8) : 1,
                 [&](int64_t i) { read[i] = read_line(lines[i]); });
    for (size_t i = 0; i < lines.size(); ++i) {
      ++line_;
      if (read[i]) {
        keep(*read[i], lines[i].size());
      } else if (lines[i].find_first_not_of(" \r") != std::string_view::npos) {
        file_.damaged_lines.push_back(line_);
      }
      offset_ += lines[i].size() + 1;
    }
  }

  void keep(Line& line, size_t length) {
    if (line.schema > record_schema) {
      throw UsageError("{}:{} has schema {}, from a later release; this one reads up to {}", path_,
                       line_, line.schema, record_schema);
    }
    auto& shared = settings_[key_of(line.setting)];
    if (!shared) shared = std::make_shared<Setting>(line.setting);
    line.outcome.setting = shared;
    line.outcome.offset = offset_;
    line.outcome.length = length;
    file_.outcomes.push_back(std::move(line.outcome));
    add_coverage(file_.coverage, line.coverage);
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
  if (verdict == Verdict::error) return 2;
  return verdict == Verdict::ok ? 1 : 0;
}

// By the reason, since that is all that the records of release 0.1 have.
bool Outcome::was_interrupted() const {
  if (flaky || (verdict != Verdict::error && verdict != Verdict::crash)) return false;
  const auto says = [&](std::string_view words) { return reason.find(words) != std::string::npos; };
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    if (!is_fault_signal(signal) && says("killed by " + signal_name(signal))) return true;
  }
  return says("the GPU was reset") || says("on a shared GPU, which was lost");
}

RecordFile read_records(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() && errno == ENOENT) return {};
  if (!file.is_open()) throw_errno("cannot read " + path);
  return FileReader(path).read(file.get());
}

std::string device_text(const DeviceIdentity& device) {
  if (!device.kind) return "";
  if (device.is_simulated()) return "sim (simulated on the CPU)";
  return fmt::format("{}{} ({}{}{})", name_of(*device.kind),
                     device.index ? fmt::format(":{}", *device.index) : "", device.name,
                     device.runtime.empty() ? "" : ", ", device.runtime);
}

}  // namespace pa::sweep
