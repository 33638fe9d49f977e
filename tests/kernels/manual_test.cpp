// Runs `console` blocks of the manual, and compares what they print.
#include <sstream>
#include <vector>

#include "support/files.hpp"
#include "tests/kernels/workshop.hpp"

namespace pa::test {
namespace {

struct Step {
  std::string command;
  std::string output;
};

/// With no heading, those before the first section.
std::vector<Step> steps_under(const std::string& path, const std::string& heading) {
  std::istringstream page(read_file(PA_SOURCE_DIR "/" + path));
  std::vector<Step> steps;
  bool in_section = heading.empty();
  bool in_block = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) in_section = line == "## " + heading;
    if (line.starts_with("```")) {
      in_block = in_section && line == "```console";
    } else if (in_block && line.starts_with("$ ")) {
      steps.push_back({line.substr(2), ""});
    } else if (in_block && steps.back().command.ends_with('\\')) {
      steps.back().command += "\n" + line;
    } else if (in_block) {
      steps.back().output += line == "..." ? line : line + "\n";
    }
  }
  return steps;
}

class Manual : public Workshop {
 protected:
  void follow(const std::string& path, const std::string& heading) const {
    const auto steps = steps_under(path, heading);
    ASSERT_FALSE(steps.empty());
    std::string variables = "HOME=$PWD\n";
    for (const auto& [command, output] : steps) {
      SCOPED_TRACE(command);
      if (command.find('=') < command.find(' ')) variables += command + "\n";
      const ProcessResult result = sh(variables + command);
      ASSERT_TRUE(reads_as(result.out, output));
      if (output.empty()) {
        ASSERT_EQ(result.exit_code, 0);
      }
    }
  }
};

TEST_F(Manual, TheReadmeOpensWithWhatIsPrinted) { follow("README.md", ""); }

TEST_F(Manual, ShowsWhatIsPrinted) {
  follow("docs/audit.md", "Reading the report");
  follow("docs/causes.md", "");
  follow("docs/pasting.md", "A line");
  follow("docs/pasting.md", "A model");
  follow("docs/timing.md", "Schedules");
  follow("docs/timing.md", "Races between workgroups");
}

TEST_F(Manual, EachFindingInAitersAssemblyReproduces) {
  if (sh("test -n \"$AITER_GIT\"").exit_code != 0)
    GTEST_SKIP() << "set AITER_GIT to a clone of ROCm/aiter";
  run("ln -s \"$AITER_GIT\" aiter");
  follow("docs/findings.md", "AITER's assembly paged attention");
  follow("docs/findings.md", "AITER's assembly MLA");
}

using Tutorial = Manual;
const std::string tutorial = "docs/your-own-kernel.md";

TEST_F(Tutorial, GoesFromHipSourceToASweepTable) {
  follow(tutorial, "From HIP source to a sweep table");
}

TEST_F(Tutorial, RunsACpuKernel) { follow(tutorial, "A CPU kernel"); }

TEST_F(Tutorial, RunsATritonKernel) {
  if (sh("python3 -c 'import triton; assert triton.__version__.startswith(\"3.6.\")'").exit_code !=
      0) {
    GTEST_SKIP() << "python3 has no Triton 3.6";
  }
  follow(tutorial, "Triton");
}

TEST_F(Tutorial, DescriptionsOfOutsideKernelsAreWellFormed) {
  run("hip --offload-arch=gfx942 examples/hip/decode.hip -o other.co");
  const std::string command =
      "pa-repro --kernel other.co --device sim --bs 2 --qlen 1 --kv-dtype auto --abi "
      "examples/vllm/";
  EXPECT_EQ(headline(command + "unified-attention.toml", 125),
            "SKIP  the binary has no kernel split_bf16_bf16_q8_g8_d128_p16_w0_o0");
  EXPECT_EQ(headline(command + "paged-attention-v1.toml", 125),
            "SKIP  the binary has no kernel paged_attention_v1_kernelI13__nv_bfloat16S1_Li128ELi16E"
            "Li128ELNS_18Fp8KVCacheDataTypeE0ELb0E");
  EXPECT_TRUE(reads_as(headline(command + "../ck/batch-prefill.toml --block-size 128", 125),
                       "SKIP  the binary has no kernel BatchPrefillPipelineProblemIttt..."));
  run("cc -shared -fPIC -I kernels examples/host/attention.c -o other.so");
  EXPECT_TRUE(
      reads_as(headline(command + "cpu-attention.toml --kernel other.so --device host", 125),
               "ERROR  the binary has no kernel vllm_cpu_attention; ..."));
}

}  // namespace
}  // namespace pa::test
