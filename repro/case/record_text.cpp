// A Record as the lines that pa-repro prints for people.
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
  if (!fault.past_end && !fault.before_start) return record.reason;
  const char* side = fault.past_end ? "past the end of" : "before the start of";
  if (fault.reach_bytes) {
    return fmt::format("{} up to {} {} {}", access, count_of(*fault.reach_bytes, "byte"), side,
                       tensor);
  }
  if (fault.past_end == 0)
    return fmt::format("{} {} {}, at the first byte after it", access, side, tensor);
  const int64_t distance = fault.past_end ? *fault.past_end : *fault.before_start;
  return fmt::format("{} {} {} {}", access, count_of(distance, "byte"), side, tensor);
}

/// Of a Fault or a TracedStore.
template <class Event>
std::string place_of(const Event& event) {
  std::vector<std::string> parts;
  if (!event.pc.empty())
    parts.emplace_back(trim(fmt::format("pc {} {}", event.pc, event.instruction)));
  if (event.workgroup) parts.push_back("workgroup " + workgroup_text(*event.workgroup));
  if (event.wave) parts.push_back(fmt::format("wave {}", *event.wave));
  if (event.lane) parts.push_back(fmt::format("lane {}", *event.lane));
  return join(parts, ", ");
}

std::string cause_line(const Cause& cause) {
  if (!cause.residual) return "cause: " + cause.text;
  return fmt::format("cause: {} (that leaves an error of {:.2g})", cause.text, *cause.residual);
}

std::string element_line(const Mismatch& mismatch) {
  const std::string what =
      mismatch.element ? fmt::format("element {}", *mismatch.element) : "the log-sum-exp";
  if (!mismatch.got) return fmt::format("{}: expected {:.6g}", what, mismatch.expected->value);
  return fmt::format("{}: got {:.6g}, expected {:.6g}", what, mismatch.got->value,
                     mismatch.expected->value);
}

std::vector<std::string> lines_of(const Mismatch& mismatch) {
  std::vector<std::string> lines;
  if (mismatch.cause) lines.push_back(cause_line(*mismatch.cause));
  if (mismatch.expected) lines.push_back(element_line(mismatch));
  if (!mismatch.probe.empty()) lines.push_back("this row of Q probes " + mismatch.probe);
  if (mismatch.expected && mismatch.rows_wrong && mismatch.rows_compared) {
    lines.push_back(fmt::format("{} of {} wrong{}{}", with_commas(*mismatch.rows_wrong),
                                count_of(*mismatch.rows_compared, "checked row"),
                                mismatch.pattern.empty() ? "" : ": ", mismatch.pattern));
  }
  return lines;
}

std::vector<std::string> trace_of(const Record& record) {
  std::vector<std::string> lines = record.fault ? record.fault->trace : std::vector<std::string>();
  if (!record.mismatch || !record.mismatch->store) return lines;
  const TracedStore& store = *record.mismatch->store;
  lines.push_back("the first bad element was stored by " + place_of(store));
  lines.insert(lines.end(), store.trace.begin(), store.trace.end());
  return lines;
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

/// "on 8 streams, from graphs", for a window of `calls`.
std::string overlap_of(const Case& c, int64_t calls) {
  return fmt::format("on {}{}", count_of(std::min(c.streams, calls), "stream"),
                     c.graph ? ", from graphs" : "");
}

std::string how_calls_ran(const Case& c, const StressReport& stress) {
  const int64_t together = std::min(c.calls_in_a_window(), stress.calls);
  std::string text =
      fmt::format("the calls ran {}, {} at a time", overlap_of(c, together), together);
  if (stress.graphs) text += "; " + count_of(*stress.graphs, "capture");
  if (stress.graphs == stress.calls) text += ", none of them used twice";
  return text;
}

/// What a serialised replay of a window of `calls` goes without.
const char* lost_in_replay(const Case& c, int64_t calls) {
  if (std::min(c.streams, calls) > 1) return "overlap";
  return c.graph ? "the graph" : "calls that are not waited for";
}

/// Where a finding under stress came, and what its replay showed.
std::vector<std::string> stress_lines(const Record& record) {
  if (!record.stress || record.stress->calls == 0) return {};
  const StressReport& stress = *record.stress;
  const bool overlaps = record.calls_overlapped();
  if (record.verdict == Verdict::ok && overlaps) return {how_calls_ran(record.c, stress)};
  if (!stress.window) return {};
  const auto [first, last] = *stress.window;
  std::vector<std::string> lines{fmt::format(
      "window: {}{}",
      first == last ? fmt::format("call {}", first) : fmt::format("calls {} to {}", first, last),
      overlaps ? ", " + overlap_of(record.c, last - first + 1) : "")};
  if (stress.needs_overlap == true) {
    lines.push_back(
        fmt::format("serialised, the window passes: the fault needs {}{}, or comes by chance",
                    lost_in_replay(record.c, last - first + 1),
                    first > record.c.first_call ? " or earlier calls" : ""));
  }
  if (!stress.command.empty())
    lines.push_back(fmt::format("serialised, call {} fails with:", *record.call));
  return lines;
}

}  // namespace

std::string record_text(const Record& record) {
  std::vector<std::string> lines;
  if (record.mismatch) lines = lines_of(*record.mismatch);
  if (record.fault) lines.insert(lines.end(), {place_of(*record.fault), record.fault->message});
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
  for (std::string& line : trace_of(record)) lines.push_back(std::move(line));
  for (std::string& line : stress_lines(record)) lines.push_back(std::move(line));

  const std::string label = record.label() + "  ";
  std::string text = record.plan + label + headline(record) + "\n";
  for (const std::string& line : lines) {
    if (!line.empty()) text += std::string(label.size(), ' ') + line + "\n";
  }
  if (record.stress && !record.stress->command.empty()) text += record.stress->command + "\n";
  return text;
}

}  // namespace pa
