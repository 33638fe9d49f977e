// A Triage in words, and as JSON.
#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/demangle.hpp"
#include "support/text.hpp"
#include "sweep/store/outcome.hpp"
#include "sweep/store/run_info.hpp"
#include "sweep/stray_access.hpp"
#include "sweep/triage/triage.hpp"

namespace pa::sweep {
namespace {

std::string name_in_prose(const Field& field) {
  return field.name == "bs" ? "batch size (bs)" : field.name;
}

const char* side_text(const Reach& reach) {
  if (!reach.side) return "outside";
  return *reach.side == Signature::Side::past_end ? "past the end of" : "before the start of";
}

std::string reach_text(const Reach& reach, const Record& crash) {
  if (reach.is_wild) return "it crashes even with no tensor guarded, so the address is a wild one";
  if (reach.buffer.empty()) return "no single tensor's guard brings the crash on";
  std::string extent = reach.most > 0 ? count_of(reach.most, "byte") + " " : "";
  if (reach.least < reach.most) extent.insert(0, with_commas(reach.least) + " to ");
  return fmt::format("{} {}{} {}", verb_of(*crash.fault), extent, side_text(reach), reach.buffer);
}

std::string how_often(const Result& result) {
  return fmt::format("{} of {}", result.failures(), count_of(result.trials(), "run"));
}

std::string evidence_text(const Influence& influence) {
  std::string text = "fails at " + prose_list(influence.fails_at);
  if (!influence.passes_at.empty()) text += "; OK at " + prose_list(influence.passes_at);
  if (!influence.fails_otherwise_at.empty()) {
    text += "; another fault at " + prose_list(influence.fails_otherwise_at);
  }
  return text;
}

std::string matters_text(const Influence& influence) {
  const std::string name = name_in_prose(*influence.field);
  if (influence.other_code.empty())
    return fmt::format("{} matters: {}.", name, evidence_text(influence));
  const auto ran = [](const auto& it) { return fmt::format("at {} {}", it.first, it.second); };
  const bool is_all = influence.other_code.size() ==
                      influence.passes_at.size() + influence.fails_otherwise_at.size();
  return fmt::format("{} matters{}: {}. Another binary ran there: {}.", name,
                     is_all ? ", but perhaps only because it chooses the binary" : "",
                     evidence_text(influence), join(texts_of(influence.other_code, ran), "; "));
}

Bullets what_matters(const Triage& triage) {
  Bullets bullets;
  std::vector<std::string> idle;
  std::vector<std::string> untested;
  std::string placement;
  for (const Influence& each : triage.influences) {
    const std::string name = name_in_prose(*each.field);
    if (!each.was_varied()) {
      untested.push_back(name);
    } else if (!each.matters()) {
      idle.push_back(fmt::format("{} does not matter: {}.", name, evidence_text(each)));
    } else if (each.field->name == "placement") {
      placement = fmt::format(
          "The crash depends on placement: {}. The stray access is the kernel's; whether it "
          "faults depends on what lies beside the tensor.",
          evidence_text(each));
    } else {
      bullets.items.push_back(matters_text(each));
    }
  }
  bullets.items.insert(bullets.items.end(), idle.begin(), idle.end());
  if (!placement.empty()) bullets.items.push_back(placement);
  if (!untested.empty()) {
    bullets.items.push_back(fmt::format(
        "Not known, since no other value that was tried would run: {}.", prose_list(untested)));
  }
  return bullets;
}

Table controls_table(const Triage& triage) {
  Table table{{"change", "verdict", "remark"}};
  for (const Control& control : triage.controls) {
    const Record& record = control.result.record();
    if (record.verdict == Verdict::skip) continue;
    std::vector<std::string> remarks;
    if (record.verdict != Verdict::ok) {
      remarks.push_back(control.same_fault ? "the same fault" : record.reason);
    }
    if (const Case& centre = triage.smallest.record().c;
        control.c.bs != centre.bs && control.c.qlen != centre.qlen) {
      remarks.emplace_back("as many query tokens");
    }
    const std::string code = other_code_in(record, triage.smallest.record());
    if (!code.empty()) remarks.push_back("runs " + code);
    table.rows.push_back({{control.change},
                          {control.result.label(), std::nullopt, is_finding(record.verdict)},
                          {join(remarks, "; ")}});
  }
  return table;
}

Bullets environment_of(const Record& record) {
  const RunInfo machine = describe_machine();
  Bullets items{{fmt::format("binary: {} ({})", record.kernel.name, record.kernel.arch),
                 "SHA-256: " + record.kernel.sha256, "symbol: " + demangled(record.kernel.symbol)}};
  if (!record.kernel.commit.empty()) items.items.push_back("commit: " + record.kernel.commit);
  items.items.push_back("device: " + device_text(record.device));
  items.items.push_back(machine.tool + " on " + machine.system);
  for (const auto& [name, value] : machine.environment) {
    items.items.push_back(fmt::format("{}={}", name, value));
  }
  return items;
}

Document disassembly_section(const Disassembly& found) {
  if (found.text.empty() && found.why_none.empty()) return {};
  if (found.text.empty())
    return {Heading{"Disassembly"}, Paragraph{fmt::format("There is none: {}.", found.why_none)}};
  Document section{Heading{"Disassembly"}};
  if (!found.source_line.empty())
    section.emplace_back(Paragraph{fmt::format("The instruction is from {}.", found.source_line)});
  section.emplace_back(Code{found.text, "text"});
  return section;
}

Json id_or_null(const std::optional<Commit>& commit) { return commit ? Json(commit->id) : Json(); }

}  // namespace

Document Triage::document() const {
  const Record& fault = smallest.record();
  const bool has_tensor = reach && !reach->buffer.empty();
  Document document{Heading{fmt::format("{}: {}{}", fault.kernel.name,
                                        has_tensor ? reach_text(*reach, fault) : fault.reason,
                                        fault.device.is_simulated() ? " (simulated)" : ""),
                            1},
                    Code{smallest.telling().command, "sh"}, Code{record_text(fault), "text"}};

  std::string story = fmt::format("This case fails in {}.", how_often(smallest));
  if (reach && !has_tensor) story += " As to where, " + reach_text(*reach, fault) + ".";
  if (has_tensor && reach->most > 0) {
    story += fmt::format(" With only {} guarded, the crash goes away once {} of slack are mapped.",
                         reach->buffer, count_of(reach->most, "byte"));
  }
  if (has_tensor && !reach->also.empty()) {
    story += fmt::format(" Guarding {} alone also gives a crash.", prose_list(reach->also, "or"));
  }
  const bool was_shrunk = original.record().c != fault.c;
  if (was_shrunk) {
    story += fmt::format(" It was shrunk from this one, which gives {} in {}:",
                         original.record().label(), how_often(original));
  }
  document.emplace_back(Paragraph{story});
  if (was_shrunk) document.emplace_back(Code{original.telling().command, "sh"});

  if (commits)
    append(document, {Heading{"History"}, Bullets{{commits->brought.text, commits->fixed.text}}});
  if (!controls.empty()) {
    append(document, {Heading{"What matters"}, what_matters(*this), Heading{"Controls"},
                      controls_table(*this)});
    std::vector<std::string> skipped;
    for (const Control& control : controls) {
      if (control.result.verdict() == Verdict::skip) skipped.push_back(control.change);
    }
    document.emplace_back(Paragraph{fmt::format(
        "Each row is the first command with that change, in {}.{}", count_of(trials_each, "run"),
        skipped.empty() ? "" : " The kernel does not support " + join(skipped, "; ") + ".")});
  }
  append(document, disassembly_section(disassembly));
  append(document, {Heading{"Environment"}, environment_of(fault)});
  return document;
}

Json Triage::json() const {
  const auto names = [&](auto wanted) {
    std::vector<std::string> keys;
    for (const Influence& each : influences) {
      if (wanted(each)) keys.push_back(each.field->key());
    }
    return keys;
  };
  Json rows = Json::array();
  for (const Control& control : controls) {
    rows.push_back({{"change", control.change},
                    {"label", control.result.label()},
                    {"same_fault", control.same_fault},
                    {"command", control.result.telling().command}});
  }
  const bool measured = reach && reach->least > 0;
  return {{"smallest", smallest.json()},
          {"buffer", buffer().empty() ? Json() : Json(buffer())},
          {"reach_bytes", measured ? Json(reach->most) : Json()},
          {"reach_bytes_at_least", measured ? Json(reach->least) : Json()},
          {"original", original.json()},
          {"matters", names([](const Influence& it) { return it.matters(); })},
          {"does_not_matter",
           names([](const Influence& it) { return it.was_varied() && !it.matters(); })},
          {"not_known", names([](const Influence& it) { return !it.was_varied(); })},
          {"controls", rows},
          {"brought_by", commits ? id_or_null(commits->brought.commit) : Json()},
          {"fixed_by", commits ? id_or_null(commits->fixed.commit) : Json()},
          {"source_line", disassembly.source_line.empty() ? Json() : Json(disassembly.source_line)},
          {"runs", processes},
          {"markdown", as_markdown(document())}};
}

}  // namespace pa::sweep
