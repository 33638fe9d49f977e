#include "sweep/audit/store.hpp"

#include <algorithm>
#include <filesystem>

#include "sweep/store/replaced_files.hpp"
#include "sweep/store/sweep.hpp"
#include "sweep/store/versioned.hpp"

namespace pa::sweep::audit {
namespace {

std::string result_name(size_t index) { return fmt::format("/binaries/{}.json", index + 1); }

/// Each number in an audit's files is a count, an address or a share, and reports add them up.
void require_plausible_numbers(const Json& value) {
  if (value.is_number() && (value.get<double>() < 0 || value.get<double>() > 1e12))
    throw UsageError("{} is out of range", json_line(value));
  if (!value.is_structured()) return;
  for (const Json& part : value) require_plausible_numbers(part);
}

}  // namespace

bool Outline::has_matched() const {
  const bool nothing_changed = has_unchanged_file && omissions.empty();
  return std::ranges::any_of(binaries, &BinaryResult::has_family) || unchanged > 0 ||
         nothing_changed || std::ranges::count(omissions, was_removed, &Omission::reason) > 0;
}

Outline outline_of(const Request& request, const Inventory& inventory) {
  Outline outline{.title = request.title(),
                  .flags = request.flags(),
                  .is_compared = !request.since.empty(),
                  .omissions = inventory.omissions,
                  .unchanged = inventory.unchanged,
                  .has_unchanged_file = inventory.has_unchanged_file,
                  .files = hash_files({request.pins.abi})};
  for (const Subject& subject : inventory.subjects) {
    outline.binaries.push_back(
        {subject.path, subject.arch, subject.now.sha256, subject.has_family, subject.kernel});
    if (subject.earlier_code)
      outline.files[subject.path + " before"] = subject.earlier_code->sha256;
  }
  return outline;
}

std::string outline_to_json(const Outline& outline) {
  Json object{{"schema", folder_schema},        {"title", outline.title},
              {"flags", outline.flags},         {"since", outline.is_compared},
              {"unchanged", outline.unchanged}, {"files", outline.files},
              {"binaries", Json::array()},      {"not_audited", Json::array()}};
  if (outline.has_unchanged_file && outline.unchanged == 0) object["unchanged_others"] = true;
  for (const BinaryResult& each : outline.binaries) {
    Json entry{{"path", each.path}, {"arch", each.arch}, {"sha256", each.sha256}};
    if (!each.has_family) entry["known_family"] = false;
    if (!each.kernel.empty()) entry["kernel"] = each.kernel;
    object["binaries"].push_back(std::move(entry));
  }
  for (const Omission& each : outline.omissions) {
    object["not_audited"].push_back(
        {{"path", each.path}, {"reason", each.reason}, {"doubt", each.is_doubt}});
  }
  return json_line(object) + "\n";
}

bool is_audit_folder(const std::string& folder) {
  return std::filesystem::exists(folder + stored::audit);
}

Outline read_outline(const std::string& folder) {
  return read_versioned(folder + stored::audit, [](const Json& object) {
    require_plausible_numbers(object);
    Outline outline{.title = object.at("title"),
                    .flags = object.at("flags").get<std::vector<std::string>>(),
                    .is_compared = object.at("since"),
                    .unchanged = object.at("unchanged"),
                    .has_unchanged_file = object.value("unchanged_others", false),
                    .files = object.at("files").get<FileHashes>()};
    for (const Json& each : object.at("binaries"))
      outline.binaries.push_back({each.at("path"), each.at("arch"), each.at("sha256"),
                                  each.value("known_family", true), each.value("kernel", "")});
    for (const Json& each : object.at("not_audited"))
      outline.omissions.push_back({each.at("path"), each.at("reason"), each.at("doubt")});
    return outline;
  });
}

void write_result(const Folder& folder, size_t index, const BinaryResult& result) {
  Json object{{"schema", folder_schema}};
  object.update(result_to_json(result));
  std::filesystem::create_directory(folder.path() + "/binaries");
  folder.replace(result_name(index), json_line(object) + "\n");
}

std::optional<BinaryResult> read_result(const std::string& folder, size_t index) {
  if (!std::filesystem::exists(folder + result_name(index))) return std::nullopt;
  return read_versioned(folder + result_name(index), [](const Json& object) {
    require_plausible_numbers(object);
    return result_from_json(object);
  });
}

bool is_in_shard(size_t index, Shard shard) {
  return static_cast<int64_t>(index) % shard.count == shard.index - 1;
}

Audit load_audit(const std::vector<std::string>& folders, Shard shard) {
  Audit audit{read_outline(folders.at(0))};
  for (const std::string& folder : folders) {
    if (!is_audit_folder(folder) ||
        outline_to_json(read_outline(folder)) != outline_to_json(audit.outline)) {
      throw UsageError("{} and {} are not parts of one audit", folders[0], folder);
    }
    audit.runs.push_back(read_run_info(folder + stored::run_info));
  }
  audit.positive_controls = positive_controls_in(folders);
  for (size_t i = 0; i < audit.outline.binaries.size(); ++i) {
    if (!is_in_shard(i, shard)) continue;
    BinaryResult& kept = audit.binaries.emplace_back(audit.outline.binaries[i]);
    kept.problem = never_finished;
    for (const std::string& folder : folders) {
      if (kept.problem.empty()) break;
      if (auto result = read_result(folder, i)) kept = std::move(*result);
    }
  }
  return audit;
}

}  // namespace pa::sweep::audit
