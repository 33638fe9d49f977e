#include "sweep/audit/finding.hpp"

#include <algorithm>

#include "repro/case/command.hpp"
#include "support/text.hpp"
#include "sweep/stray_access.hpp"
#include "sweep/triage/reach.hpp"

namespace pa::sweep::audit {
namespace {

std::string joined_words(std::vector<std::string> parts) {
  std::erase(parts, "");
  return join(parts, " ");
}

std::string qlens_text(const std::set<int64_t>& failing, const std::vector<int64_t>& tried) {
  if (failing.empty()) return "";
  const auto first = std::ranges::find(tried, *failing.begin());
  if (failing.size() > 2 && std::equal(first, tried.end(), failing.begin(), failing.end()))
    return fmt::format("from qlen {}", *first);
  return "at qlen " + prose_list(texts_of(failing, [](int64_t n) { return std::to_string(n); }));
}

std::string conditions_text(const Conditions& conditions) {
  std::vector<std::string> texts = texts_of(conditions, &Condition::text);
  std::erase(texts, "");
  return texts.empty() ? "" : "with " + prose_list(texts);
}

/// A record for which other tensors had to be left unguarded lists all the rest. One name will do.
const Record& plainest_record(Examiner& examiner, const KnownFault& fault) {
  const Trail& trail = fault.trail;
  const Record& found = fault.record(examiner);
  if (found.c.guard.size() <= 1) return found;
  Case c = found.c;
  const std::string& buffer = trail.symptom.signature.buffer;
  c.guard = {buffer.empty() ? "none" : buffer};
  const Observation again{examiner.runner()({c})};
  return again.answer(trail.symptom, std::nullopt) == Answer::yes ? *again.records[0] : found;
}

Reach reach_of(const Examiner& examiner, const Record& crash) {
  Prober prober([&](const std::vector<Case>& cases, int64_t /*trials*/) {
    std::vector<Result> results;
    for (const Record* record : examiner.runner()(cases)) results.emplace_back().add({*record});
    return results;
  });
  prober.adopt(crash.c, 1);
  return measure_reach(prober, crash);
}

/// Makes the effect name its tensor where the device could not, and returns it with its extent.
std::string measure_effect(const Examiner& examiner, const Record& crash, std::string& effect) {
  const Reach reach = reach_of(examiner, crash);
  if (reach.buffer.empty() || reach.most == 0) return effect;
  const std::string verb = verb_of(*crash.fault);
  const std::string place =
      (reach.side == Signature::Side::past_end ? "past " : "before ") + reach.buffer;
  effect = verb + " " + place;
  return fmt::format("{} up to {} {}", verb, count_of(reach.most, "byte"), place);
}

std::string details_of(const Record& record) {
  const bool is_in_a_row =
      record.mismatch && record.mismatch->sequence && record.mismatch->kind != Mismatch::Kind::race;
  std::string details = likely_cause_in(record);
  if (record.fault && !record.fault->pc.empty() && !is_in_a_row)
    details = fmt::format("pc {} {}", record.fault->pc, record.fault->instruction);
  for (const std::string& note : record.notes) {
    if (note.starts_with("it passes under")) details += (details.empty() ? "" : "; ") + note;
  }
  if (!record.unused.empty()) details += (details.empty() ? "" : "; ") + record.unused;
  return details.empty() ? "" : "(" + details + ")";
}

}  // namespace

Finding finding_of(Examiner& examiner, const KnownFault& fault, const DeviceChoice& device) {
  const Record& record = plainest_record(examiner, fault);
  Finding finding{.label = record.label(),
                  .status = fault.trail.status,
                  .tier = fault.tier(),
                  .effect = effect_in(record),
                  .is_unused = !record.unused.empty()};
  Case c = record.c;
  if (c.sim_checks.empty() && !c.poisons(Poison::registers)) c.device = device;
  finding.command = case_command(c);

  std::string measured = finding.effect;
  const bool is_stray = is_memory_fault(record) && has_guards(c.placement);
  if (is_stray && (record.fault->buffer.empty() || fault.conditions.empty()))
    measured = measure_effect(examiner, record, finding.effect);

  // Kernels that share a window of lengths have it at whichever query lengths they take that way.
  const std::string qlens = qlens_text(fault.qlens, examiner.space().qlens());
  const std::string range = fault.first_page ? fault.first_page->text : fault.lengths.text();
  const std::string conditions = conditions_text(fault.conditions);
  finding.trigger = joined_words({range.empty() ? qlens : range, conditions});
  finding.reason = joined_words({measured, finding.trigger});
  if (!range.empty() && !qlens.empty()) finding.reason += ", " + qlens;
  finding.reason = joined_words({finding.reason, details_of(record)});
  const bool is_wrong = fault.trail.symptom.kind == Symptom::Kind::wrong_rows;
  finding.fault = joined_words({is_wrong ? "wrong output" : finding.effect, finding.trigger});
  return finding;
}

}  // namespace pa::sweep::audit
