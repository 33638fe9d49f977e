#include "repro/source/git.hpp"

#include "support/errors.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace pa {

std::string Git::run(const std::vector<std::string>& arguments, std::string_view input) const {
  // Inside a git hook, GIT_DIR would take precedence over the folder.
  std::vector<std::string> argv{"env",           "-u",  "GIT_DIR", "-u",
                                "GIT_WORK_TREE", "git", "-C",      folder_};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  ProcessResult result = run_process(argv, input);
  if (result.exit_code != 0) throw ToolError("git failed in {}: {}", folder_, trim(result.err));
  return std::move(result.out);
}

std::string Git::commit(const std::string& rev) const {
  const auto answer = split(run({"cat-file", "--batch-check"}, rev + "^{commit}\n"), " \n");
  if (answer.size() != 3 || answer[1] != "commit") {
    throw ToolError("{} has no revision '{}'; a shallow clone or an unfetched branch can hide one",
                    folder_, rev);
  }
  return answer[0];
}

std::optional<std::string> Git::read(const std::string& commit, const std::string& path) const {
  // The answer is "<id> blob <size>\n<content>\n", or one line that says what is wrong.
  const std::string answer =
      run({"cat-file", "--batch", "--follow-symlinks"}, fmt::format("{}:{}\n", commit, path));
  const size_t line_end = answer.find('\n');
  const auto header = split(std::string_view(answer).substr(0, line_end), " ");
  if (header.size() != 3 || header[1] != "blob" || header[2] == "missing") return std::nullopt;
  return answer.substr(line_end + 1, std::stoull(header[2]));
}

std::vector<std::string> Git::paths(const std::string& commit, const std::string& folder) const {
  return split(run({"ls-tree", "-r", "-z", "--name-only", "--full-tree", commit, folder}),
               {"\0", 1});
}

}  // namespace pa
