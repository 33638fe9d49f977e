// What release 0.1 gave, and every later one must: input bytes, cell ids and the members of
// records. The values come from that release. A change that needs another one breaks a promise to
// users.
#include <filesystem>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

/// The lines of a file in released/, as the first word and the rest.
std::vector<std::pair<std::string, std::string>> pinned(const std::string& name) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const std::string& line :
       split(read_file(PA_SOURCE_DIR "/tests/repro/released/" + name), "\n")) {
    if (line.starts_with('#')) continue;
    rows.emplace_back(line.substr(0, line.find(' ')), line.substr(line.find(' ') + 1));
  }
  return rows;
}

/// Of the inputs of the case's last call.
std::string digest_of_inputs(const std::string& flags) {
  const TempDir dir;
  EXPECT_EQ(summary(simulate(flags + " --check off --dump " + dir.path())), "OK") << flags;
  std::string hashes;
  for (const std::string name :
       {"Q", "K", "V", "k_scale", "v_scale", "block_table", "context_lens", "qo_indptr",
        "kv_indptr", "kv_indices", "causal", "alibi_slopes", "sinks"}) {
    const std::string file = dir / (name + ".npy");
    if (std::filesystem::exists(file)) hashes += sha256(bytes_of(read_file(file)));
  }
  return sha256(bytes_of(hashes)).substr(0, 16);
}

TEST(Released, InputBytes) {
  const auto rows = pinned("inputs.txt");
  ASSERT_GT(rows.size(), 60U);
  for (const auto& [digest, flags] : rows) {
    EXPECT_EQ(digest_of_inputs("--bs 2 --ctx 37 --num-q-heads 4 --num-kv-heads 2 --head-size 32 "
                               "--num-blocks 12 --n-repeat 2 " +
                               flags),
              digest)
        << flags;
  }
}

TEST(Released, CellIds) {
  const auto rows = pinned("cell-ids.txt");
  ASSERT_GT(rows.size(), 15U);
  for (const auto& [id, flags] : rows) {
    const TempDir dir;
    shell("pa-sweep run --exec true --out " + dir.path() + " " + flags);
    EXPECT_EQ(Json::parse(read_file(dir / "results.jsonl"))["id"], id) << flags;
  }
}

// Each line of records.jsonl is a record. A value "*" stands for any: it depends on the compiler or
// on the time. A later release may add members.
TEST(Released, RecordMembers) {
  const auto lines = split(read_file(PA_SOURCE_DIR "/tests/repro/released/records.jsonl"), "\n");
  ASSERT_GT(lines.size(), 5U);
  for (const std::string& line : lines) {
    const Json released = Json::parse(line).flatten();
    const std::string command = released["/command"];
    const Json now = Json::parse(shell(command + " --json").out).flatten();
    for (const auto& [place, value] : released.items()) {
      ASSERT_TRUE(now.contains(place)) << place << " of " << command;
      EXPECT_TRUE(value == "*" || now[place] == value)
          << place << " of " << command << " is " << now[place] << ", not " << value;
    }
  }
}

}  // namespace
}  // namespace pa::test
