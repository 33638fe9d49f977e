#include "repro/case/command.hpp"

#include <algorithm>
#include <optional>

#include "repro/case/fields.hpp"
#include "repro/case/spelling.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

void set_and_echo(Case& c, const Field& field, std::string_view typed) {
  field.set(c, typed);
  if (const std::string note = reading_note(field, typed); !note.empty()) log::info("{}", note);
}

const char* replacement_of(const Field& replaced, const Case& c) {
  if (!c.replay.empty()) return "replay";
  if (!replaced.has(trait::batch)) return "decode-steps";
  return c.load.empty() ? "seq-lens" : "load";
}

/// The pairs of `a=1, b = 2 c=[3, 4]`. A value runs up to the next name.
std::vector<std::pair<std::string, std::string>> assignments(std::string_view line) {
  constexpr std::string_view gaps = " \t\r\n,;";
  std::vector<std::pair<std::string, std::string>> pairs;
  for (size_t equals = line.find('=');; equals = line.find('=')) {
    std::string_view before = trim(line.substr(0, equals));
    std::string_view name;
    if (equals != std::string_view::npos) {
      name = before.substr(before.find_last_of(gaps) + 1);
      before.remove_suffix(name.size());
    }
    before = before.substr(0, before.find_last_not_of(gaps) + 1);
    if (!pairs.empty()) {
      pairs.back().second = before;
    } else if (!before.empty() && before != "CRASH at" && !before.starts_with("ALL OK")) {
      // Those two begin the lines that AITER's scripts print.
      throw UsageError(
          "'{}' is neither a flag nor part of a shape such as bs=128 ctx=6724; a binary goes after "
          "--kernel",
          before);
    }
    if (equals == std::string_view::npos) return pairs;
    pairs.emplace_back(plain_name(name), "");
    line.remove_prefix(equals + 1);
  }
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
  // A pasted GQA is relative to the KV heads.
  if (const auto heads = arguments.last("num-kv-heads")) field("num-kv-heads").set(c, *heads);
  if (!arguments.operands.empty()) apply_pasted(c, join(arguments.operands, " "));
  for (const auto& [name, value] : arguments.options) {
    const Field* given = find_field(name);
    if (given == nullptr) continue;
    // An unset shell variable must not quietly run the bundled kernel in place of the user's.
    if (value.empty()) throw UsageError("--{} needs a value", name);
    set_and_echo(c, *given, value);
  }
  for (const auto& [name, value] : arguments.options) {
    if (const Field* given = find_field(name); given != nullptr && given->is_replaced(c)) {
      log::warning("--{} has no effect beside --{}", name, replacement_of(*given, c));
    }
  }
  validate(c);
  return c;
}

void apply_pasted(Case& c, std::string_view line) {
  line = trim(line);
  if (line.starts_with('[') && line.find('=') == std::string_view::npos) {
    return field("seq-lens").set(c, line);
  }
  const auto pairs = assignments(line);
  if (pairs.empty()) throw UsageError("'{}' gives no shape, such as bs=128 ctx=6724 qlen=3", line);
  std::optional<int64_t> gqa;
  std::optional<int64_t> total_qo;
  bool has_q_heads = false;
  for (const auto& [name, value] : pairs) {
    if (name == "gqa") {
      gqa = parse_integer(value);
    } else if (name == "total-qo") {
      total_qo = parse_integer(value);
    } else if (name != "iter") {  // AITER's scripts print "CRASH at iter=2  bs=128 ...".
      const Field& named = field(name);
      // They also follow a shape with ": " and the runtime's message.
      set_and_echo(c, named, value.substr(0, value.find(": ")));
      has_q_heads = has_q_heads || named.name == "num-q-heads";
    }
  }
  if (gqa) {
    if (*gqa < 1 || *gqa > 4096 || (has_q_heads && c.num_q_heads != *gqa * c.num_kv_heads)) {
      throw UsageError("GQA={} does not fit {} query heads on {} KV heads", *gqa, c.num_q_heads,
                       c.num_kv_heads);
    }
    field("num-q-heads").set(c, std::to_string(*gqa * c.num_kv_heads));
  }
  if (total_qo && *total_qo != c.bs * c.qlen) {
    throw UsageError("total_qo={} is not bs {} times qlen {}", *total_qo, c.bs, c.qlen);
  }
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
