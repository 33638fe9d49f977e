#include "tests/repro/harness.hpp"

#include <algorithm>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "repro/intake/intake.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"

namespace pa::test {

ProcessResult shell(const std::string& command) {
  return run_process({"sh", "-c", "cd \"$1\" && PATH=\"$2:$PATH\" && " + command, "sh",
                      PA_SOURCE_DIR, PA_BIN_DIR});
}

Record repro(const std::string& flags, const std::string& environment) {
  const ProcessResult result = shell(environment + " pa-repro --json " + flags);
  if (std::ranges::count(result.out, '\n') != 1) {
    ADD_FAILURE() << "no record from " << flags << "\n" << result.out << result.err;
    return {};
  }
  Record record = record_from_json(Json::parse(result.out));
  EXPECT_EQ(result.exit_code, exit_code_for(record.verdict)) << flags << "\n" << result.err;
  return record;
}

Record simulate(const std::string& flags) { return repro("--device sim " + flags); }

std::string summary(const Record& record) {
  return record.verdict == Verdict::ok ? "OK" : record.label() + " " + record.reason;
}

Sweep::Sweep(const std::string& flags) {
  const TempDir dir;
  process = shell("pa-sweep run " + flags + " --out " + shell_quote(dir / "out"));
  for (const std::string& line : split(read_file(dir / "out/results.jsonl"), "\n")) {
    records.push_back(record_from_json(Json::parse(line)));
  }
}

std::vector<std::string> Sweep::findings(const std::vector<std::string>& fields) const {
  std::vector<std::string> lines;
  for (const Record& record : records) {
    if (!is_finding(record.verdict)) continue;
    std::string& line = lines.emplace_back(record.label() + ":");
    for (const std::string& name : fields) line += " " + name + " " + field(name).get(record.c);
  }
  std::ranges::sort(lines);
  return lines;
}

int64_t Sweep::count(Verdict verdict) const {
  return std::ranges::count(records, verdict, &Record::verdict);
}

Case case_of(const std::string& flags) {
  const auto arguments = parse_command_line(
      {.name = "test", .operands = "shape", .options = case_options()}, split(flags, " "));
  return case_from(with_intake(*arguments, Purpose::one_case));
}

}  // namespace pa::test
