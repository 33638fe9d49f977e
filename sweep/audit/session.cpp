#include "sweep/audit/session.hpp"

#include <algorithm>

#include "support/log.hpp"
#include "sweep/audit/rounds.hpp"
#include "sweep/run/earlier_files.hpp"
#include "sweep/run/progress_line.hpp"

namespace pa::sweep::audit {

namespace {

/// A case that ended in ERROR, or was killed, gets another try.
bool is_settled(const Outcome& outcome) {
  return outcome.verdict != Verdict::error && !outcome.was_interrupted();
}

}  // namespace

Session::Session(Outline outline, const std::string& folder, RunInfo info, bool resume)
    : outline_(std::move(outline)), folder_(folder), info_(std::move(info)) {
  if (folder_.start(resume, stored::audit, outline_to_json(outline_), info_)) return;
  resume_from_folder();
}

void Session::resume_from_folder() {
  const std::string& path = folder_.path();
  if (!is_audit_folder(path)) throw cannot_resume(path, "it holds no audit");
  const RunInfo earlier = read_run_info(path + stored::run_info);
  const Outline asked = read_outline(path);
  if (asked.flags != outline_.flags)
    throw cannot_resume(path,
                        "the flags or the revisions are not those of `" + earlier.command + "`");
  if (outline_to_json(asked) != outline_to_json(outline_))
    throw cannot_resume(path, "the binaries or their description have changed");
  if (earlier.shard != info_.shard)
    throw cannot_resume(path, "it holds shard " + earlier.shard.text());
  info_ = earlier;
  folder_.positive_controls.recover();
  for (Outcome& outcome : folder_.results.recover()) {
    if (is_settled(outcome)) stored_[outcome.id] = std::move(outcome);
  }
  log::info("resuming {}: {} to go", path, binaries_text(std::ssize(unfinished())));
}

std::vector<size_t> Session::unfinished() const {
  std::vector<size_t> indices;
  for (size_t i = 0; i < outline_.binaries.size(); ++i) {
    if (!is_in_shard(i, info_.shard)) continue;
    const std::optional<BinaryResult> result = read_result(folder_.path(), i);
    if (!result || !result->problem.empty()) indices.push_back(i);
  }
  return indices;
}

void Session::run(const std::vector<Subject>& subjects, const LaunchOptions& launch,
                  Resources resources, bool with_positive_controls) {
  const std::vector<size_t> indices = unfinished();
  ProgressLine progress(0, indices.size());
  Rounds rounds(folder_, stored_, launch, std::move(resources), with_positive_controls);
  const auto audit_one = [&](size_t i, const Services& services) {
    const BinaryResult result = investigate(subjects[indices[i]], outline_.is_compared, services);
    folder_.results.sync();
    write_result(folder_, indices[i], result);
    progress.advance(std::ranges::count_if(result.findings, &Finding::counts), "");
  };
  rounds.run(indices.size(), audit_one, [&] { progress.refresh(); });
  if (rounds.losses().empty()) return;
  info_.incidents.insert(info_.incidents.end(), rounds.losses().begin(), rounds.losses().end());
  folder_.write(info_);
}

void Session::merge(const std::string& other_folder) {
  RecordTexts texts(other_folder + stored::results);
  for (const Outcome& outcome : read_records(other_folder + stored::results).outcomes) {
    if (!is_settled(outcome) || !merged_.insert(outcome.id).second || stored_.contains(outcome.id))
      continue;
    folder_.copy_log(other_folder, outcome.id);
    folder_.results.append(texts.of(outcome));
  }
  folder_.copy_positive_controls(other_folder);
  folder_.results.sync();
  for (const size_t i : unfinished()) {
    if (const auto result = read_result(other_folder, i)) write_result(folder_, i, *result);
  }
  info_.add_incidents_of(read_run_info(other_folder + stored::run_info));
  folder_.write(info_);
}

}  // namespace pa::sweep::audit
