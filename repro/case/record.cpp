#include "repro/case/record.hpp"

#include "repro/case/spelling.hpp"
#include "support/demangle.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

std::string headline(const Record& record) {
  if (!record.fault || !record.fault->buffer_bytes) return record.reason;
  const Fault& fault = *record.fault;
  const std::string access = name_or(fault.access, "access");
  const std::string tensor =
      fmt::format("{} ({})", fault.buffer, count_of(*fault.buffer_bytes, "byte"));
  if (fault.past_end) {
    return fmt::format("{} {} past the end of {}", access, count_of(*fault.past_end, "byte"),
                       tensor);
  }
  if (fault.before_start) {
    return fmt::format("{} {} before the start of {}", access,
                       count_of(*fault.before_start, "byte"), tensor);
  }
  return record.reason;
}

std::string place_of(const Fault& fault) {
  std::vector<std::string> parts;
  if (!fault.pc.empty())
    parts.emplace_back(trim(fmt::format("pc {} {}", fault.pc, fault.instruction)));
  if (fault.workgroup) parts.push_back("workgroup " + workgroup_text(*fault.workgroup));
  if (fault.wave) parts.push_back(fmt::format("wave {}", *fault.wave));
  if (fault.lane) parts.push_back(fmt::format("lane {}", *fault.lane));
  return join(parts, ", ");
}

std::string setting_of(const Record& record) {
  std::vector<std::string> parts;
  if (!record.kernel.name.empty()) parts.push_back(record.kernel.name);
  if (!record.kernel.arch.empty()) parts.push_back(record.kernel.arch);
  if (record.device.is_simulated()) {
    parts.emplace_back("simulated on the CPU");
  } else if (record.device.kind) {
    parts.push_back(fmt::format("on {} ({})", record.device.name, record.device.runtime));
  }
  return join(parts, ", ");
}

std::string conditions_of(const Record& record) {
  if (record.tensors.empty()) return "";  // Nothing was launched.
  std::string text =
      fmt::format("placement {}, check {}", name_of(record.c.placement), name_of(record.c.check));
  if (!record.c.guard.empty()) text += ", guards on " + join(record.c.guard, " and ");
  if (record.c.slack > 0) text += fmt::format(", {} of slack", count_of(record.c.slack, "byte"));
  const auto schedule = record.resolved.find("schedule");
  if (schedule != record.resolved.end() && (record.c.schedule || schedule->second != "apart"))
    text += ", schedule " + schedule->second;
  const auto type = record.resolved.find("kv_dtype");
  if (record.c.kv_dtype == DType::fp8 && type != record.resolved.end()) {
    text += ", fp8 is " + type->second;
  }
  return text;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  return spellings<Verdict>()[static_cast<size_t>(verdict)].name;
}

Verdict parse_verdict(std::string_view text) { return parse_enum<Verdict>(text); }

bool is_finding(Verdict verdict) {
  return verdict == Verdict::crash || verdict == Verdict::wrong || verdict == Verdict::hang;
}

bool is_decided(Verdict verdict) { return verdict == Verdict::ok || is_finding(verdict); }

int exit_code_for(Verdict verdict) {
  if (verdict == Verdict::ok) return exit_code::ok;
  return is_finding(verdict) ? exit_code::finding : exit_code::undecided;
}

std::string workgroup_text(const std::array<uint32_t, 3>& id) {
  return fmt::format("({},{},{})", id[0], id[1], id[2]);
}

std::string Record::label() const {
  const std::string name(verdict_name(verdict));
  return is_finding(verdict) && call ? fmt::format("{}@{}", name, *call) : name;
}

std::vector<KernelIdentity> Record::all_binaries() const {
  if (!binaries.empty() || kernel.sha256.empty()) return binaries;
  return {kernel};
}

void Record::take(const Failure& failure) {
  verdict = failure.verdict;
  reason = failure.reason;
  fault = failure.fault;
  mismatch = failure.mismatch;
  if (is_finding(verdict) && !caution.empty()) notes.push_back(caution);
  if (is_finding(verdict) && !unused.empty()) notes.push_back(unused);
}

void Record::give_up(Verdict undecided, std::string why) {
  take({.verdict = undecided, .reason = std::move(why)});
  call.reset();
}

std::string record_text(const Record& record) {
  std::vector<std::string> lines;
  if (record.fault) lines = {place_of(*record.fault), record.fault->message};
  // The name of its file does not say which instance of a template it was.
  const std::string instance = short_name(record.kernel.symbol);
  if (is_finding(record.verdict) && instance.find('<') != std::string::npos)
    lines.push_back("in " + instance);
  lines.push_back(setting_of(record));
  lines.push_back(conditions_of(record));
  for (const auto& [tensor, bytes] : record.blind_spots) {
    lines.push_back(fmt::format("blind spot: reads of the {} between {} and its guard",
                                count_of(bytes, "byte"), tensor));
  }
  for (const KernelCoverage& kernel : record.coverage) {
    lines.push_back(
        fmt::format("coverage: {} of the {} of {} ran", percent_text(share_reached({kernel})),
                    count_of(kernel.instructions, "instruction"), short_name(kernel.symbol)));
  }
  for (const std::string& note : record.notes) lines.push_back("note: " + note);
  if (record.fault) {
    lines.insert(lines.end(), record.fault->trace.begin(), record.fault->trace.end());
  }

  const std::string label = record.label() + "  ";
  std::string text = record.plan + label + headline(record) + "\n";
  for (const std::string& line : lines) {
    if (!line.empty()) text += std::string(label.size(), ' ') + line + "\n";
  }
  return text;
}

}  // namespace pa
