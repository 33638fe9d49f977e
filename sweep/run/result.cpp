#include "sweep/run/result.hpp"

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

int weight(Verdict verdict) {
  if (is_finding(verdict)) return 3;
  if (verdict == Verdict::error) return 2;
  return verdict == Verdict::skip ? 1 : 0;
}

Json attempt_json(const Attempt& attempt) {
  Json object = record_to_json(attempt.record);
  object["command"] = attempt.command;
  if (attempt.shared) object["shared_gpu"] = true;
  return object;
}

}  // namespace

void Result::add(Attempt attempt) {
  const Verdict seen = attempt.record.verdict;
  ++by_label_[attempt.record.label()];
  ++by_verdict_[seen];
  failures_ += is_finding(seen) ? 1 : 0;
  if (trials_++ == 0 || weight(seen) > weight(verdict())) telling_ = std::move(attempt);
}

bool Result::is_flaky() const {
  return failures_ > 0 && by_verdict_.size() - by_verdict_.count(Verdict::error) > 1;
}

std::string Result::label() const {
  return is_flaky() ? fmt::format("FLAKY {}/{}", failures_, trials_) : record().label();
}

Result Result::for_same_binary(const Case& c, std::string command) const {
  Result copy = *this;
  Record& moved = copy.telling_.record;
  if (moved.c == c) return copy;
  moved.notes.push_back("run as the identical binary at " +
                        (moved.c.rev.empty() ? moved.c.kernel : moved.c.rev.substr(0, 10)));
  if (!moved.kernel.commit.empty()) moved.kernel.commit = c.rev;
  for (KernelIdentity& binary : moved.binaries) binary.commit = moved.kernel.commit;
  moved.c = c;
  copy.telling_.command = std::move(command);
  return copy;
}

Json Result::json(const std::vector<std::pair<std::string, std::string>>& labels) const {
  Json object = attempt_json(telling_);
  for (const auto& [key, value] : labels) object[key] = value;
  if (is_flaky()) {
    object["finding"] = verdict_name(verdict());
    object["verdict"] = "FLAKY";
    object["label"] = label();
  }
  if (trials_ > 1) {
    object["trials"] = {{"total", trials_}, {"failed", failures_}, {"labels", by_label_}};
  }
  for (const Attempt& attempt : set_aside_) object["attempts"].push_back(attempt_json(attempt));
  if (verdict() != Verdict::ok) object["detail"] = record_text(record());
  return object;
}

std::string Result::log() const {
  const auto entry = [](const Attempt& attempt) {
    return fmt::format("$ {}{}\n{}{}{}", attempt.command,
                       attempt.shared ? "  # on a shared GPU" : "", attempt.log,
                       attempt.log.empty() || attempt.log.ends_with('\n') ? "" : "\n",
                       record_text(attempt.record));
  };
  std::string text = entry(telling_);
  for (const Attempt& attempt : set_aside_) text += "\n" + entry(attempt);
  return text;
}

Record record_of_cell(Json object) {
  if (object.contains("finding")) object["verdict"] = object["finding"];
  return record_from_json(object);
}

Record parse_record(std::string_view output) {
  output = trim(output);
  const Json object = Json::parse(output.substr(output.rfind('\n') + 1), nullptr, false);
  if (!object.is_object()) throw UsageError("no record");
  return record_from_json(object);
}

}  // namespace pa::sweep
