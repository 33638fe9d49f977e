#include "repro/intake/intake.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "repro/case/fields.hpp"
#include "repro/intake/logged_kernel.hpp"
#include "repro/intake/model_file.hpp"
#include "repro/intake/pasted_line.hpp"
#include "repro/source/bundled.hpp"
#include "repro/source/kernel_file.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// The fields that decide which binary runs, and on what.
constexpr std::array telling_fields{"bs",          "ctx",          "qlen",
                                    "num-q-heads", "num-kv-heads", "head-size",
                                    "block-size",  "dtype",        "kv-dtype"};

bool has_flag(const Flags& flags, std::string_view name) {
  return std::ranges::count(flags, name, &Arguments::Given::name) > 0;
}

bool has_line(const Arguments& arguments, Purpose purpose) {
  return purpose == Purpose::one_case && !arguments.operands.empty();
}

/// A value that is no single one, such as a sweep's axis, is left for its command to read.
Case case_with(const Flags& flags) {
  Case c;
  for (const auto& [name, value] : flags) {
    try {
      if (const Field* given = find_field(name)) given->set(c, value);
    } catch (const UsageError&) {
      continue;
    }
  }
  return c;
}

std::string flags_text(const Flags& flags) {
  const auto spell = [](const Arguments::Given& flag) {
    return fmt::format("--{} {}", flag.name, shell_quote(flag.value));
  };
  return join(texts_of(flags, spell), " ");
}

/// To pass over such a word would be to test the bundled kernel in place of the user's.
void refuse_stray_binary(const std::string& line, const Case& typed) {
  for (const std::string& word : split(line, " \t\n`'\",")) {
    const std::string name = word.starts_with("kernel=") ? word.substr(7) : word;
    if (std::filesystem::path(name).filename() == "pa-repro")
      throw UsageError("the line is a pa-repro command; run it as it is, without the quotes");
    const bool is_file =
        is_named_as_binary(name) || name.ends_with(".so") || name.ends_with(".whl");
    const bool may_be_found = !typed.aiter.empty() && name.ends_with(".co");
    if (is_bundled(name) || (is_file && !may_be_found && name.find('=') == std::string::npos)) {
      throw UsageError(
          "'{}' is neither a flag nor part of a shape such as bs=128 ctx=6724; a binary goes after "
          "--kernel",
          word);
    }
  }
}

class Intake {
 public:
  Intake(Arguments arguments, Purpose purpose)
      : arguments_(std::move(arguments)),
        purpose_(purpose),
        typed_(case_with(arguments_.options)) {}

  Arguments run() {
    with_file("model", [&](const std::string& path) { take_model(path); });
    with_file("log", [&](const std::string& path) { take_log(path); });
    if (has_line(arguments_, purpose_))
      take_line(join(std::exchange(arguments_.operands, {}), " "));
    if (arguments_.has("model")) follow_model_type();
    if (purpose_ == Purpose::one_case) say_what_is_assumed();

    arguments_.options = all_flags();
    std::erase_if(arguments_.options, [](const Arguments::Given& flag) {
      return flag.name == "model" || flag.name == "tp" || flag.name == "log";
    });
    return arguments_;
  }

 private:
  Flags all_flags() const {
    Flags flags = read_;
    flags.insert(flags.end(), arguments_.options.begin(), arguments_.options.end());
    return flags;
  }

  void with_file(const char* flag, const std::function<void(const std::string&)>& take) const {
    const std::optional<std::string> path = arguments_.last(flag);
    if (!path) return;
    if (path->empty()) throw UsageError("--{} needs a value", flag);
    try {
      take(*path);
    } catch (const UsageError& error) {
      throw UsageError("--{} {}: {}", flag, *path, error.what());
    }
  }

  void take(const std::string& what, const Reading& reading) {
    std::erase_if(arguments_.options, [&](const Arguments::Given& flag) {
      return std::ranges::count(reading.used_flags, flag.name) > 0;
    });
    Flags overridden;
    for (const Arguments::Given& flag : reading.flags) {
      Case scratch;
      field(flag.name).set(scratch, flag.value);
      std::erase_if(read_, [&](const Arguments::Given& it) { return it.name == flag.name; });
      if (arguments_.has(flag.name)) {
        overridden.push_back(flag);
      } else {
        read_.push_back(flag);
      }
    }
    log::info("read {} as {}", what, reading.flags.empty() ? "no flag" : flags_text(reading.flags));
    for (const std::string& remark : reading.remarks) log::info("  {}", remark);
    if (!overridden.empty()) log::info("  the flags override {}", flags_text(overridden));
  }

  void take_model(std::string path) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
      path += "/config.json";
    const std::string typed_ranks = arguments_.last("tp").value_or("1");
    const auto ranks = whole_text_as<int64_t>(trim(typed_ranks));
    if (!ranks || *ranks < 1) throw UsageError("--tp '{}' is no count of ranks", typed_ranks);
    take("the model", read_model(read_text_file(path), *ranks));
    model_type_ = name_of_dtype();
  }

  void take_log(const std::string& path) {
    const LogFindings found = read_log(path);
    if (!found.kernel) {
      throw UsageError(
          "it names no kernel; AITER names each as it loads it, and HIP each launch under "
          "AMD_LOG_LEVEL=3. The file must be text, or a whole gzip file");
    }
    Reading reading = kernel_from(found);
    reading.remarks.insert(reading.remarks.begin(), story_of(found));
    take("the log", reading);
    if (!found.kernel->grid || purpose_ == Purpose::audit) return;
    const auto& grid = *found.kernel->grid;
    take(fmt::format("its grid of {} x {} x {} workgroups", grid[0], grid[1], grid[2]),
         flags_for_grid(grid, case_with(all_flags())));
  }

  /// The sizes and types that nothing gives are then the kernel's own.
  Reading kernel_from(const LogFindings& found) const {
    Reading reading = flags_for_kernel(found, typed_);
    if (purpose_ != Purpose::audit && typed_.load.empty()) reading.flags.push_back({"fit", "yes"});
    return reading;
  }

  void take_line(const std::string& line) {
    const Reading shape = read_pasted_line(line, typed_, case_with(all_flags()));
    const auto names_kernel = [](const Arguments::Given& flag) {
      return field(flag.name).has(trait::names_kernel) || flag.name == "symbol";
    };
    LogFindings found;
    if (std::ranges::none_of(shape.flags, names_kernel)) {
      refuse_stray_binary(line, typed_);
      found = findings_in_line(line);
    }
    if (found.kernel) take("the line's kernel", kernel_from(found));
    take("the line", shape);
    if (shape.flags.empty() && !found.kernel)
      throw UsageError("'{:.200}' is neither a flag nor a shape such as bs=128 ctx=6724 qlen=3",
                       line);
  }

  std::string name_of_dtype() const { return field("dtype").get(case_with(read_)); }

  /// A server keeps its cache in the model's type unless it is told otherwise. A kernel knows
  /// better.
  void follow_model_type() {
    const Flags flags = all_flags();
    if (has_flag(flags, "kv-dtype") || arguments_.has("log")) return;
    const bool is_models = !arguments_.has("dtype") && name_of_dtype() == model_type_;
    read_.push_back({"kv-dtype", is_models ? model_type_ : "auto"});
    log::info("assumed --kv-dtype {}, as the model's; a server may be told another",
              read_.back().value);
  }

  void say_what_is_assumed() const {
    const Case c = case_with(all_flags());
    Flags assumed;
    for (const char* name : telling_fields) {
      const Field& each = field(name);
      if (!each.is_given(c) && !each.is_replaced(c)) assumed.push_back({name, each.get(c)});
    }
    if (assumed.empty() || !c.load.empty()) return;
    if (c.fit) {
      log::info("left to --fit: {}", prose_list(texts_of(assumed, &Arguments::Given::name)));
    } else {
      log::info("assumed {}", flags_text(assumed));
    }
  }

  Arguments arguments_;
  Purpose purpose_;
  Case typed_;
  Flags read_;
  std::string model_type_;
};

}  // namespace

std::vector<Option> intake_options() {
  const auto option = [](const char* name, const char* value_name, const char* help) {
    return Option{.name = name, .value_name = value_name, .help = help};
  };
  return {option("model", "FILE",
                 "Take the heads, types, window or MLA from a Hugging Face model's config.json"),
          option("tp", "N", "With --model, take one of N tensor-parallel ranks [1]"),
          option("log", "FILE",
                 "Take the kernel that a server's log names last before its fault, and its grid")};
}

Arguments with_intake(Arguments arguments, Purpose purpose) {
  if (arguments.has("tp") && !arguments.has("model")) throw UsageError("--tp needs --model");
  if (!has_line(arguments, purpose) && !arguments.has("model") && !arguments.has("log"))
    return arguments;
  return Intake(std::move(arguments), purpose).run();
}

}  // namespace pa
