#include "repro/source/git.hpp"

#include "support/errors.hpp"
#include "support/numbers.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace pa {

ProcessResult Git::attempt(const std::vector<std::string>& arguments,
                           std::string_view input) const {
  // Inside a git hook, GIT_DIR would take precedence over the folder.
  std::vector<std::string> argv{"env",           "-u",  "GIT_DIR", "-u",
                                "GIT_WORK_TREE", "git", "-C",      folder_};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return run_process(argv, input);
}

std::string Git::output_of(ProcessResult result) const {
  if (result.exit_code != 0) throw ToolError("git failed in {}: {}", folder_, trim(result.err));
  return std::move(result.out);
}

std::string Git::run(const std::vector<std::string>& arguments, std::string_view input) const {
  return output_of(attempt(arguments, input));
}

std::string Git::commit(const std::string& rev) const {
  const auto answer = split(run({"cat-file", "--batch-check"}, rev + "^{commit}\n"), " \n");
  if (answer.size() != 3 || answer[1] != "commit") {
    throw ToolError("{} has no revision '{}'; a shallow clone or an unfetched branch can hide one",
                    folder_, rev);
  }
  return answer[0];
}

// Each answer is "<id> <type> <size>\n<content>\n". A broken link has no id, and for a file that is
// missing the line is "<question> missing\n".
std::vector<std::optional<std::string>> Git::read_all(const std::string& commit,
                                                      std::span<const std::string> paths) const {
  std::string questions;
  for (const std::string& path : paths)
    questions += fmt::format("{}:{}\n", commit, replaced(path, "\n", " "));
  const std::string answers = run({"cat-file", "--batch", "--follow-symlinks"}, questions);
  std::vector<std::optional<std::string>> contents(paths.size());
  size_t at = 0;
  for (std::optional<std::string>& content : contents) {
    const size_t line_end = answers.find('\n', at);
    const auto header = split(std::string_view(answers).substr(at, line_end - at), " ");
    at = line_end + 1;
    const auto size = whole_text_as<size_t>(header.at(header.size() - 1));
    if (!size) continue;
    if (header.size() == 3 && header[1] == "blob") content = answers.substr(at, *size);
    at += *size + 1;
  }
  return contents;
}

std::map<std::string, std::string> Git::renames(const std::string& from,
                                                const std::string& to) const {
  std::vector<std::string> words{"diff", "-z", "--name-status", "--find-renames", "--diff-filter=R",
                                 from};
  if (!to.empty()) words.push_back(to);
  words.emplace_back("--");
  const std::vector<std::string> parts = split(run(words), {"\0", 1});  // Score, old, new.
  std::map<std::string, std::string> earlier_paths;
  for (size_t i = 0; i + 2 < parts.size(); i += 3) earlier_paths[parts[i + 2]] = parts[i + 1];
  return earlier_paths;
}

std::vector<std::string> Git::paths(const std::string& commit, const std::string& folder) const {
  return split(run({"ls-tree", "-r", "-z", "--name-only", "--full-tree", commit, folder}),
               {"\0", 1});
}

std::vector<std::string> Git::paths_with(const std::string& text, const std::string& commit,
                                         const std::string& folder) const {
  ProcessResult result = attempt(
      {"grep", "--no-color", "--full-name", "-lzF", "-e", text, commit, "--", ":(top)" + folder},
      "");
  if (result.exit_code == 1) return {};  // None has.
  std::vector<std::string> paths = split(output_of(std::move(result)), {"\0", 1});
  for (std::string& path : paths) path.erase(0, commit.size() + 1);
  return paths;
}

}  // namespace pa
