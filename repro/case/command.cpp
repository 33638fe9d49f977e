#include "repro/case/command.hpp"

#include <functional>

#include "repro/case/fields.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

const char* replacement_of(const Field& replaced, const Case& c) {
  if (!c.replay.empty()) return "replay";
  if (!replaced.has(trait::batch)) return c.duration > 0 ? "duration" : "decode-steps";
  return c.load.empty() ? "seq-lens" : "load";
}

/// The flags of the fields that apply, but for those at their default that need not show it.
std::vector<std::string> arguments_of(const Case& c,
                                      const std::function<bool(const Field&)>& shows_default) {
  std::vector<std::string> words;
  std::vector<std::string> rest;
  for (const Field& each : fields()) {
    if (!each.applies(c)) continue;
    std::string value = each.get(c);
    if (value.empty() || (each.is_default(c) && !shows_default(each))) continue;
    auto& into = each.group == "Kernel" ? words : rest;  // What is run comes first.
    const bool is_switch = each.kind() == Field::Kind::yes_no;
    if (value.starts_with('-') || (is_switch && value == "no")) {
      into.push_back(fmt::format("--{}={}", each.name, value));
      continue;
    }
    into.push_back("--" + each.name);
    if (!is_switch) into.push_back(std::move(value));
  }
  words.insert(words.end(), rest.begin(), rest.end());
  return words;
}

}  // namespace

std::vector<Option> case_options() {
  std::vector<Option> options;
  for (const Field& each : fields()) {
    const bool is_switch = each.kind() == Field::Kind::yes_no || each.name == "causal";
    std::string help = each.help;
    if (!is_switch && !each.access.choices.empty() && each.name != "guard") {
      help += fmt::format(" ({})", join(each.access.choices, ", "));
    }
    if (!each.default_value().empty()) help += fmt::format(" [{}]", each.default_value());
    options.push_back({each.name, is_switch ? Option::Value::optional : Option::Value::required,
                       is_switch ? "[yes|no]" : each.access.value_name, help, each.group,
                       each.aliases, each.access.choices});
  }
  return options;
}

Case case_from(const Arguments& arguments) {
  Case c;
  for (const auto& [name, value] : arguments.options) {
    const Field* given = find_field(name);
    if (given == nullptr) continue;
    // An unset shell variable must not quietly run the bundled kernel in place of the user's.
    if (value.empty()) throw UsageError("--{} needs a value", name);
    given->set(c, value);
    if (const std::string note = reading_note(*given, value); !note.empty()) log::info("{}", note);
  }
  for (const auto& [name, value] : arguments.options) {
    if (const Field* given = find_field(name); given != nullptr && given->is_replaced(c)) {
      log::warning("--{} has no effect beside --{}", name, replacement_of(*given, c));
    }
  }
  validate(c);
  return c;
}

std::vector<std::string> case_arguments(const Case& c) {
  if (c.load.empty()) return identifying_arguments(c);
  // The files answer for what was not given, so a default must be there exactly when it was.
  return arguments_of(c, [&](const Field& each) {
    return each.is_given(c) && each.has(trait::saved_in_dump | trait::droppable);
  });
}

std::vector<std::string> identifying_arguments(const Case& c) {
  // Beside --fit, leaving out a default that was given would let another value take its place.
  return arguments_of(c, [&](const Field& each) {
    return each.has(trait::always_shown) || (c.fit && each.has(trait::fitted));
  });
}

std::string case_command(const Case& c) {
  std::string command = "pa-repro";
  for (const std::string& word : case_arguments(c)) command += " " + shell_quote(word);
  return command;
}

}  // namespace pa
