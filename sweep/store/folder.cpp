#include "sweep/store/folder.hpp"

#include <filesystem>
#include <unordered_map>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "sweep/store/stored_matrix.hpp"

namespace pa::sweep {
namespace {

namespace fs = std::filesystem;

Fd open_to_write(const std::string& path, int flags) {
  return Fd(checked("cannot write " + path, [&] {
    return open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
  }));
}

/// A reader sees the old content or the new, even after a power cut.
void replace_file(const std::string& path, std::string_view content) {
  const std::string what = "cannot write " + path;
  const std::string draft = path + ".new";
  const Fd file = open_to_write(draft, O_TRUNC);
  write_all(file.get(), content, what);
  checked(what, [&] { return fsync(file.get()); });
  checked(what, [&] { return rename(draft.c_str(), path.c_str()); });
}

}  // namespace

std::vector<Outcome> Journal::recover() {
  RecordFile found = read_records(path_);
  if (!found.damaged_lines.empty()) {
    log::warning("{}:{} is damaged, so its cell runs again; the old file is {}.damaged", path_,
                 found.damaged_lines[0], path_);
    fs::copy_file(path_, path_ + ".damaged", fs::copy_options::overwrite_existing);
    rewrite(found.outcomes);
    return read_records(path_).outcomes;
  }
  if (found.torn) {
    const Outcome* last = found.outcomes.empty() ? nullptr : &found.outcomes.back();
    fs::resize_file(path_, last == nullptr ? 0 : last->offset + last->length + 1);
  }
  return std::move(found.outcomes);
}

void Journal::drop_superseded() {
  std::vector<Outcome> outcomes = read_records(path_).outcomes;
  std::unordered_map<CellId, uint64_t> last_offset;
  for (const Outcome& outcome : outcomes) last_offset[outcome.id] = outcome.offset;
  const auto is_superseded = [&](const Outcome& outcome) {
    return outcome.offset < last_offset.at(outcome.id) && outcome.was_interrupted();
  };
  if (std::erase_if(outcomes, is_superseded) > 0) rewrite(outcomes);
}

void Journal::rewrite(const std::vector<Outcome>& kept) {
  RecordTexts texts(path_);
  std::string lines;
  for (const Outcome& outcome : kept) lines += texts.of(outcome) + "\n";
  replace_file(path_, lines);
  file_.close();
}

void Journal::append(std::string line) {
  if (!file_.is_open()) file_ = open_to_write(path_, O_APPEND);
  line += '\n';
  write_all(file_.get(), line, "cannot write " + path_);
  const double now = steady_seconds();
  if (now - synced_ >= 1) {
    sync();
    synced_ = now;
  }
}

void Journal::sync() {
  if (file_.is_open()) checked("cannot write " + path_, [&] { return fdatasync(file_.get()); });
}

std::string RecordTexts::of(const Outcome& outcome) {
  const std::string what = "cannot read " + path_;
  if (!file_.is_open()) {
    file_ = Fd(checked(what, [&] { return open(path_.c_str(), O_RDONLY | O_CLOEXEC); }));
  }
  std::string text(outcome.length, '\0');
  const auto count = checked(what, [&] {
    return pread(file_.get(), text.data(), text.size(), static_cast<off_t>(outcome.offset));
  });
  if (count != std::ssize(text)) throw ToolError("{} changed while it was being read", path_);
  return text;
}

Folder::Folder(const std::string& path)
    : results(path + stored::results),
      positive_controls(path + stored::positive_controls),
      path_(path) {
  std::error_code failure;
  fs::create_directories(path, failure);
  if (failure) throw UsageError("cannot make the folder {}: {}", path, failure.message());
  lock_ = open_to_write(path + "/.lock", 0);
  // A sweep that was killed a moment ago may not have let go yet.
  for (int tries = 0; flock(lock_.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (errno != EWOULDBLOCK) {
      log::warning("{} cannot be locked; see that only one sweep writes to it", path);
      break;
    }
    if (tries == 25) throw UsageError("another sweep is writing to {}", path);
    poll(nullptr, 0, 10);
  }
  open_to_write(path + stored::results, 0);
}

bool Folder::start(bool resume, const std::string& name, const std::string& content,
                   const RunInfo& info) const {
  if (fs::exists(path_ + stored::run_info) || fs::file_size(path_ + stored::results) > 0) {
    if (resume) return false;
    throw UsageError("{} already has results; finish them with --resume, or give a new folder",
                     path_);
  }
  // A sweep that was killed as it began has left this very content.
  const std::string own = path_ + name;
  for (const std::string& file : {own, path_ + stored::positive_controls}) {
    if (!fs::exists(file) || (file == own && read_file(file) == content)) continue;
    throw UsageError("{} is in the way, and no sweep in that folder wrote it; give another --out",
                     file);
  }
  replace(name, content);
  write(info);
  return true;
}

void Folder::replace(const std::string& name, std::string_view content) const {
  replace_file(path_ + name, content);
}

void Folder::write(const Matrix& matrix) const { replace(stored::matrix, matrix_to_json(matrix)); }

void Folder::write(const RunInfo& info) const { replace(stored::run_info, run_info_to_json(info)); }

void Folder::write_log(CellId id, std::string_view text) const {
  fs::create_directory(path_ + stored::logs);
  write_file(log_path(path_, id), text);
}

void Folder::copy_log(const std::string& other_folder, CellId id) const {
  const std::string log = log_path(other_folder, id);
  if (fs::exists(log)) write_log(id, read_file(log));
}

void Folder::copy_positive_controls(const std::string& other_folder) {
  const std::string path = other_folder + stored::positive_controls;
  RecordTexts texts(path);
  for (const Outcome& control : read_records(path).outcomes)
    positive_controls.append(texts.of(control));
}

std::string log_path(const std::string& folder, CellId id) {
  return fmt::format("{}{}/{}.log", folder, stored::logs, id_text(id));
}

}  // namespace pa::sweep
