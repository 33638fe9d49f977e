// From a description's TOML to a Description.
#include <algorithm>
#include <bit>

#include "repro/attention/tensor_table.hpp"
#include "repro/case/spelling.hpp"
#include "repro/family/description.hpp"
#include "repro/family/host_step.hpp"
#include "repro/family/toml_table.hpp"
#include "support/regex.hpp"

namespace pa {
namespace {

const std::vector<std::string> supports_keys{"dtype",    "kv-dtype", "kv-layout",
                                             "kv-scale", "causal",   "features",
                                             "schedule", "require",  "prefer"};

Expression expression_of(const toml::node& node) { return {text_of(node), origin_of(node)}; }

std::optional<Expression> optional_expression(const toml::node* node) {
  return node != nullptr ? std::optional(expression_of(*node)) : std::nullopt;
}

std::vector<Expression> expressions_of(const toml::node& node, size_t most) {
  std::vector<Expression> result;
  for (const toml::node* item : items_of(&node)) result.push_back(expression_of(*item));
  if (result.empty() || result.size() > most) {
    throw UsageError("{}: expected 1 to {} values", origin_of(node), most);
  }
  return result;
}

std::string pattern_of(const toml::node& node) {
  std::string pattern = text_of(node);
  at_node(node, [&] { return regex_search(pattern, ""); });
  return pattern;
}

template <class Enum>
std::optional<std::vector<Enum>> choices_of(const toml::node* node) {
  if (node == nullptr) return std::nullopt;
  std::vector<Enum> result;
  for (const toml::node* item : items_of(node)) {
    const std::string word = text_of(*item);

    // Only a type can be `auto`, which means "as Q". For the rest, the description is what says.
    if (!std::is_same_v<Enum, DType> && plain_name(word) == "auto") {
      throw UsageError("{}: list what the kernel takes, not auto", origin_of(*item));
    }
    result.push_back(at_node(*item, [&] { return parse_enum<Enum>(word); }));
  }
  if (result.empty() && !std::is_same_v<Enum, Feature>) {
    throw UsageError("{}: the list is empty, so no case could run", origin_of(*node));
  }
  return result;
}

std::vector<Requirement> rules_of(const toml::node* node) {
  std::vector<Requirement> rules;
  for (const toml::node* item : items_of(node)) {
    if (item->is_table()) {
      const TomlTable rule(*item, {"that", "reason", "when"});
      rules.push_back(
          {text_of(rule.at("that")), rule.text("reason"), rule.text("when"), origin_of(*item)});
    } else {
      rules.push_back({text_of(*item), "", "", origin_of(*item)});
    }
  }
  return rules;
}

std::optional<sim::Schedule> schedule_of(const toml::node* node) {
  if (node == nullptr) return std::nullopt;
  const std::string word = text_of(*node);
  if (plain_name(word) == "apart") return sim::Schedule::apart;
  if (plain_name(word) == "paced") return sim::Schedule::paced;
  throw UsageError("{}: a kernel's schedule is apart or paced, not '{}'", origin_of(*node), word);
}

Supports read_supports(const TomlTable& table) {
  return {choices_of<DType>(table.find("dtype")),
          choices_of<DType>(table.find("kv-dtype")),
          choices_of<KvLayout>(table.find("kv-layout")),
          choices_of<KvScale>(table.find("kv-scale")),
          choices_of<Causal>(table.find("causal")),
          choices_of<Feature>(table.find("features")),
          schedule_of(table.find("schedule")),
          rules_of(table.find("require")),
          rules_of(table.find("prefer"))};
}

Variant read_variant(const toml::node& node) {
  auto keys = supports_keys;
  keys.insert(keys.end(), {"symbol", "file", "listed"});
  const TomlTable table(node, keys);
  Variant variant{.supports = read_supports(table)};
  if (const toml::node* listed = table.find("listed")) variant.listed = pattern_of(*listed);
  if (const toml::node* file = table.find("file")) variant.file = pattern_of(*file);
  if (table.find("symbol") != nullptr || !(variant.file || variant.listed))
    variant.symbol = pattern_of(table.at("symbol"));
  if (variant.symbol && variant.file)
    throw UsageError("{}: a variant has symbol or file, not both", origin_of(node));
  return variant;
}

Constant read_constant(const std::string& name, const toml::node& node) {
  if (!node.is_table()) return {name, expression_of(node)};
  const TomlTable table(node, {"is", "ir", "otherwise"});
  Constant constant{name, optional_expression(table.find("is"))};
  for (const toml::node* item : items_of(table.find("ir")))
    constant.patterns.push_back(pattern_of(*item));
  if (const toml::node* value = table.find("otherwise"))
    constant.otherwise = at_node(*value, [&] { return parse_integer(text_of(*value)); });
  return constant;
}

class DescriptionReader {
 public:
  Description read(const toml::table& document) {
    const TomlTable top(document, {"name", "versions", "match", "alignment", "kv-tile", "computes",
                                   "error-limit", "int64", "work-list", "host-step", "supports",
                                   "variant", "let", "scratch", "constants", "launch"});
    result_.name = top.text("name");
    result_.versions = top.text("versions");
    read_match(top.find("match"));
    read_memory(top);
    result_.kv_tile = optional_expression(top.find("kv-tile"));
    result_.computes = optional_expression(top.find("computes"));
    result_.error_limit = optional_expression(top.find("error-limit"));
    read_steps(top);
    result_.supports = read_supports(TomlTable(top.at("supports"), supports_keys));
    result_.supports.origin = origin_of(top.at("supports"));
    complete_family_lists();
    for (const toml::node* item : items_of(top.find("variant")))
      result_.variants.push_back(read_variant(*item));
    for (const auto& [name, value] : entries_of(top.find("let"))) {
      result_.lets.emplace(name, expression_of(*value));
    }
    for (const auto& [name, value] : entries_of(top.find("scratch"))) read_scratch(name, *value);
    for (const auto& [name, value] : entries_of(top.find("constants")))
      constants_.push_back(read_constant(name, *value));
    for (const toml::node* item : items_of(&top.at("launch"))) read_launch(*item);
    if (result_.launches.empty()) throw UsageError("{}: no launch", origin_of(top.at("launch")));
    result_.known_tensors = tensors_;
    return std::move(result_);
  }

 private:
  void read_match(const toml::node* node) {
    if (node == nullptr) return;
    const TomlTable match(*node, {"symbol", "not-symbol", "arguments"});
    if (const toml::node* symbol = match.find("not-symbol"))
      result_.match_not_symbol = pattern_of(*symbol);
    if (const toml::node* symbol = match.find("symbol")) result_.match_symbol = pattern_of(*symbol);
    result_.match_arguments = match.texts("arguments");
  }

  void read_memory(const TomlTable& top) {
    if (const toml::node* node = top.find("alignment")) {
      result_.alignment = node->value_or<int64_t>(0);
      if (result_.alignment > 256 ||
          !std::has_single_bit(static_cast<uint64_t>(result_.alignment)) || result_.alignment < 1) {
        throw UsageError("{}: alignment is a power of two up to 256", origin_of(*node));
      }
    }
    for (const toml::node* item : items_of(top.find("int64"))) {
      result_.int64_tensors.push_back(one_of(*item, tensor_names(AttentionTensor::Kind::indices)));
    }
  }

  void read_steps(const TomlTable& top) {
    // Release 0.1's way to ask for both of AITER's steps.
    if (const toml::node* node = top.find("work-list")) {
      add_step({&step_named("aiter-work-list"), {{"workgroups", expression_of(*node)}}}, *node);
      add_step({&step_named("aiter-merge")}, *node);
    }
    for (const toml::node* item : items_of(top.find("host-step"))) read_step(*item);
  }

  static const HostStep& step_named(const std::string& name) {
    return *std::ranges::find(host_steps(), name, &HostStep::name);
  }

  void read_step(const toml::node& node) {
    const toml::node* name = table_of(node).get("name");
    if (name == nullptr) throw UsageError("{}: 'name' is missing", origin_of(node));
    StepDescription described{&step_named(one_of(*name, texts_of(host_steps(), &HostStep::name)))};
    auto keys = texts_of(described.step->settings, &HostStep::Setting::name);
    keys.emplace_back("name");
    const TomlTable table(node, keys);
    for (const HostStep::Setting& setting : described.step->settings) {
      described.settings.emplace(setting.name, expression_of(table.at(setting.name)));
    }
    add_step(std::move(described), node);
  }

  void add_step(StepDescription described, const toml::node& node) {
    const HostStep& step = *described.step;
    if (std::ranges::count(result_.steps, &step, &StepDescription::step) > 0) {
      throw UsageError("{}: the step {} is given twice", origin_of(node), step.name);
    }
    for (const std::string& tensor : step.needs) {
      if (std::ranges::count(tensors_, tensor) > 0) continue;
      throw UsageError("{}: {} needs {} from an earlier step", origin_of(node), step.name, tensor);
    }
    tensors_.insert(tensors_.end(), step.makes.begin(), step.makes.end());
    result_.steps.push_back(std::move(described));
  }

  /// A guess at a type or a layout would turn into a false WRONG, so those have no default.
  void complete_family_lists() {
    Supports& supports = result_.supports;
    if (!supports.dtypes || !supports.kv_dtypes || !supports.kv_layouts) {
      throw UsageError("{}: [supports] needs dtype, kv-dtype and kv-layout", supports.origin);
    }
    if (!supports.causal) supports.causal = std::vector{Causal::yes};
    if (!supports.features) supports.features.emplace();
  }

  static std::string one_of(const toml::node& node, const std::vector<std::string>& names) {
    std::string word = text_of(node);
    if (std::ranges::count(names, word) > 0) return word;
    throw UsageError("{}: '{}' is not one of {}{}", origin_of(node), word, join(names, ", "),
                     suggestion(word, names));
  }

  void read_scratch(std::string_view name, const toml::node& node) {
    const auto common = std::ranges::find(attention_tensors(), name, &AttentionTensor::name);
    const bool is_yielded = common != attention_tensors().end() && common->yields_name;
    if ((std::ranges::count(tensors_, name) > 0 && !is_yielded) || name == joint_cache_name ||
        name == "zeros") {
      throw UsageError("{}: the name {} is taken", origin_of(node), name);
    }
    const TomlTable table(node, {"when", "dtype", "shape", "fill", "pointers"});
    Scratch scratch{.name = std::string(name), .when = optional_expression(table.find("when"))};
    for (const toml::node* item : items_of(table.find("pointers"))) {
      scratch.pointers.push_back(one_of(*item, tensors_));
    }
    if (scratch.pointers.empty()) {
      scratch.dtype =
          one_of(table.at("dtype"), {"dtype", "bf16", "fp16", "fp32", "int8", "int32", "int64"});
      scratch.shape = expressions_of(table.at("shape"), 8);
      scratch.fill = optional_expression(table.find("fill"));
    } else if (table.find("dtype") != nullptr || table.find("shape") != nullptr ||
               table.find("fill") != nullptr) {
      throw UsageError("{}: a table of pointers has no dtype, shape or fill", origin_of(node));
    }
    tensors_.emplace_back(name);
    result_.scratch.push_back(std::move(scratch));
  }

  Argument read_argument(const toml::node& node, bool may_nest) const {
    Argument argument{.origin = origin_of(node)};
    if (node.is_array() && may_nest) {
      if (node.as_array()->empty()) throw UsageError("{}: the struct is empty", argument.origin);
      argument.kind = Argument::Kind::structure;
      for (const toml::node* item : items_of(&node)) {
        argument.members.push_back(read_argument(*item, false));
      }
      return argument;
    }
    const std::string text = text_of(node);
    if (text == "zeros" && may_nest) return argument;
    if (constexpr std::string_view choice = "tensor:"; text.starts_with(choice)) {
      argument.kind = Argument::Kind::tensor;
      argument.value.emplace(trim(std::string_view(text).substr(choice.size())), argument.origin);
      return argument;
    }
    const size_t colon = text.find(':');
    const ScalarType* type = find_scalar_type(trim(std::string_view(text).substr(0, colon)));
    if (colon != std::string::npos) {
      if (type == nullptr) {
        throw UsageError("{}: the type in '{}' is not one of i8 to i64, u8 to u64, f32 and f64",
                         argument.origin, text);
      }
      argument.kind = Argument::Kind::scalar;
      argument.type = *type;
      argument.value.emplace(trim(std::string_view(text).substr(colon + 1)), argument.origin);
      return argument;
    }
    if (std::ranges::count(tensors_, text) == 0) {
      throw UsageError(
          "{}: '{}' is neither a tensor nor a typed value such as \"i32: bs\" or \"f32: 0.5\"{}",
          argument.origin, text, suggestion(text, tensors_));
    }
    argument.kind = Argument::Kind::tensor;
    argument.tensor = text;
    return argument;
  }

  void read_launch(const toml::node& node) {
    const TomlTable table(
        node, {"when", "symbol", "grid", "block", "shared", "args", "optional-args", "constants"});
    LaunchDescription launch{.origin = origin_of(node),
                             .when = optional_expression(table.find("when")),
                             .symbol = table.text("symbol"),
                             .shared = optional_expression(table.find("shared"))};
    if (const toml::node* grid = table.find("grid")) launch.grid = expressions_of(*grid, 3);
    if (const toml::node* block = table.find("block")) launch.block = expressions_of(*block, 3);
    launch.optional_arguments = table.texts("optional-args");
    for (const toml::node* item : items_of(table.find("constants"))) {
      const std::string name = one_of(*item, texts_of(constants_, &Constant::name));
      launch.constants.push_back(*std::ranges::find(constants_, name, &Constant::name));
    }
    const toml::node& arguments = table.at("args");
    if (arguments.is_table()) {
      for (const auto& [name, value] : table_of(arguments)) {
        if (!name.str().starts_with("0x")) {
          launch.by_name.emplace(name.str(), read_argument(value, true));
          continue;
        }
        const std::string key(name.str());
        const int64_t offset = at_node(value, [&] { return parse_integer(key); });
        if (offset < 0 || offset > 0xffff)
          throw UsageError("{}: an offset is at most 0xffff", origin_of(value));
        if (!launch.by_offset.emplace(offset, read_argument(value, true)).second) {
          throw UsageError("{}: the offset {:#x} is given twice", origin_of(value), offset);
        }
      }
      if (!launch.by_name.empty() && !launch.by_offset.empty()) {
        throw UsageError("{}: give args by name or by offset, not both", origin_of(arguments));
      }
    } else {
      for (const toml::node* item : items_of(&arguments)) {
        launch.by_position.push_back(read_argument(*item, true));
      }
    }
    result_.launches.push_back(std::move(launch));
  }

  Description result_;
  std::vector<Constant> constants_;
  std::vector<std::string> tensors_ = [] {
    auto names = tensor_names();
    names.emplace_back("null");
    return names;
  }();
};

}  // namespace

Description parse_description(std::string_view text, const std::string& file) {
  try {
    Description description = DescriptionReader().read(toml::parse(text, file));
    if (description.name.empty()) description.name = file;
    return description;
  } catch (const toml::parse_error& error) {
    throw UsageError("{}:{}: {}", file, error.source().begin.line, error.description());
  }
}

}  // namespace pa
