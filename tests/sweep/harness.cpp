#include "tests/sweep/harness.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "support/files.hpp"
#include "support/text.hpp"

namespace pa::test {
namespace {

std::string prologue(const std::string& folder) {
  return "cd " + shell_quote(folder) + " && PATH=" + shell_quote(build_dir + "/bin") + ":$PATH\n";
}

std::string without_path(std::string text, const std::string& path) {
  for (size_t at = text.find(path); at != std::string::npos; at = text.find(path, at)) {
    text.replace(at, path.size(), "DIR");
  }
  return text;
}

}  // namespace

ProcessResult Scratch::sh(const std::string& command) const {
  const ProcessResult result = run_process({"sh", "-c", prologue(path()) + command});
  return {result.exit_code, without_path(result.out, path()), without_path(result.err, path())};
}

std::string Scratch::out(const std::string& command, int exit_code) const {
  const ProcessResult result = sh(command);
  EXPECT_EQ(result.exit_code, exit_code) << command << "\n" << result.out << result.err;
  return result.out;
}

std::string Scratch::refusal(const std::string& command) const {
  const ProcessResult result = sh(command);
  EXPECT_EQ(result.exit_code, 2) << command << "\n" << result.out << result.err;
  const std::string lead = "pa-sweep: error: ";
  const size_t at = result.err.find(lead);
  return at == std::string::npos ? result.err
                                 : std::string(trim(result.err.substr(at + lead.size())));
}

pid_t Scratch::start(const std::string& command) const {
  const std::string line = prologue(path()) + "exec " + command + " >started.out 2>started.err";
  const pid_t pid = fork();
  setpgid(pid, pid);
  if (pid == 0) {
    execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
    _exit(127);
  }
  return pid;
}

void Scratch::script(const std::string& name, const std::string& body) const {
  std::filesystem::permissions(write(name, "#!/bin/sh\n" + body + "\n"),
                               std::filesystem::perms::owner_all);
}

std::string Scratch::read(const std::string& name) const {
  return without_path(read_file(*this / name), path());
}

bool Scratch::has(const std::string& name) const { return std::filesystem::exists(*this / name); }

Words Scratch::records(const std::string& name, const Words& pointers) const {
  Words lines;
  for (const std::string& record : split(read(name), "\n")) {
    Words values;
    for (const std::string& pointer : pointers) values.push_back(json_at(record, pointer));
    lines.push_back(join(values, " "));
  }
  std::ranges::sort(lines);
  return lines;
}

std::string json_at(const std::string& json, const std::string& pointer) {
  const auto whole = nlohmann::json::parse(json);
  const nlohmann::json::json_pointer place(pointer);
  if (!whole.contains(place)) return "-";
  return whole[place].is_string() ? whole[place].get<std::string>() : whole[place].dump();
}

int finish(pid_t pid) {
  int status = 0;
  waitpid(pid, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool is_running(pid_t pid) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), status);
  return !status.empty() && status.find(") Z") == std::string::npos;
}

bool eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 3000 && !condition(); ++i) usleep(10'000);
  return condition();
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no\n" << part << "\nin\n" << text;
}

}  // namespace pa::test
