#include <atomic>

#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/memory_limit.hpp"
#include "support/parallel.hpp"
#include "support/process.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"

namespace pa {
namespace {

using namespace std::literals;

TEST(Text, NumbersReadWell) {
  EXPECT_EQ(with_commas(-123), "-123");
  EXPECT_EQ(with_commas(-1234567), "-1,234,567");
  EXPECT_EQ(count_of(1, "byte"), "1 byte");
  EXPECT_EQ(count_of(2048, "byte"), "2,048 bytes");
  EXPECT_EQ(human_bytes(3 * GiB / 2), "1.5 GiB");
}

TEST(Text, AShellReadsAQuotedWordBack) {
  for (const std::string word : {"plain", "", "a b", "it's", "$(id) `id` \"x\" \\ * ~", "a\nb"}) {
    EXPECT_EQ(run_process({"sh", "-c", "printf %s " + shell_quote(word)}).out, word);
  }
}

TEST(Text, SuggestsOnlyANearWord) {
  const std::vector<std::string> words{"placement", "poison", "bs"};
  EXPECT_EQ(suggestion("placment", words), "; did you mean 'placement'?");
  EXPECT_EQ(suggestion("xy", words), "");
}

TEST(Files, TextReadsTheSameHoweverItWasSaved) {
  const test::TempDir dir;
  for (const auto saved : {"a\nb\n"sv, "a\r\nb\r\n"sv, "a\rb\r"sv, "\357\273\277a\nb\n"sv,
                           "\377\376a\0\r\0\n\0b\0\n\0"sv, "\376\377\0a\0\n\0b\0\n"sv}) {
    EXPECT_EQ(read_text_file(dir.write("file", saved)), "a\nb\n");
  }
  EXPECT_THROW(read_text_file(dir / "missing"), UsageError);
  EXPECT_THROW(read_file(dir.path()), ToolError);
}

TEST(MemoryLimit, IsTheLeastOfTheGroupAndThoseAboveIt) {
  const test::TempDir root;
  const uint64_t machine = memory_limit(root.path());
  root.write("proc/self/cgroup", "0::/slurm/job_7/step:0\n");
  root.write("sys/fs/cgroup/slurm/job_7/step:0/memory.max", "max\n");
  EXPECT_EQ(memory_limit(root.path()), machine);
  root.write("sys/fs/cgroup/slurm/job_7/memory.max", "3000000\n");
  root.write("sys/fs/cgroup/slurm/memory.max", "4000000\n");
  root.write("sys/fs/cgroup/slurm/job_8/memory.max", "1000000\n");
  EXPECT_EQ(memory_limit(root.path()), 3000000);
}

TEST(MemoryLimit, IsFoundInAContainerOfControlGroupsVersion1) {
  const test::TempDir root;
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n0::/\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");
  EXPECT_EQ(memory_limit(root.path()), 2000000);
}

TEST(Process, TellsASignalFromAnExitCode) {
  EXPECT_EQ(run_process({"sh", "-c", "exit 9"}).exit_code, 9);
  EXPECT_EQ(run_process({"sh", "-c", "kill -9 $$"}).exit_code, 137);
  EXPECT_THROW(run_process({"no-such-program-here"}), ToolError);
}

TEST(Process, PassesArgumentsUnchanged) {
  EXPECT_EQ(run_process({"printf", "[%s]", "a b", "\"quoted\"", ""}).out, "[a b][\"quoted\"][]");
}

TEST(Process, LargeStreamsDoNotBlockEachOther) {
  const std::string input(4 * MiB, 'x');
  const auto result = run_process({"sh", "-c", "tee /dev/stderr"}, input);
  EXPECT_EQ(result.out, input);
  EXPECT_EQ(result.err, input);
}

TEST(Parallel, VisitsEachIndexOnceAndRethrows) {
  std::atomic<int64_t> sum = 0;
  parallel_for(1000, 4, [&](int64_t i) { sum += i; });
  EXPECT_EQ(sum, 499500);
  EXPECT_THROW(parallel_for(10, 4, [](int64_t) { throw ToolError("no"); }), ToolError);
}

TEST(Sha256, MatchesTheStandardsExample) {
  EXPECT_EQ(sha256(bytes_of("abc")),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace pa
