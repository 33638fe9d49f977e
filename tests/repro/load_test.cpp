// `--load`: the flags, case.json and the files must agree, and any scale of values is judged
// fairly.
#include <gtest/gtest.h>

#include "repro/tensors/element.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

class Load : public testing::Test {
 protected:
  void dump(const std::string& flags) const {
    ASSERT_EQ(
        summary(simulate("--bs 2 --ctx 300 --num-blocks 40 --dump " + dir.path() + " " + flags)),
        "OK");
  }

  Record load(const std::string& flags = "") const { return simulate(option + flags); }

  std::string refusal(const std::string& flags = "") const {
    const ProcessResult result = shell("pa-repro --device sim " + option + flags);
    EXPECT_EQ(result.exit_code, 2) << result.out;
    return replaced(replaced(std::string(trim(result.err)), "pa-repro: error: ", ""), dir.path(),
                    "DIR");
  }

  void edit(const std::string& name, const std::string& from, const std::string& to) const {
    dir.write(name, replaced(read_file(dir / name), from, to));
  }

  void scale_v(Element type, float factor) const {
    std::string file = read_file(dir / "V.npy");
    const size_t start = file.find('\n') + 1;
    auto* data = reinterpret_cast<std::byte*>(&file[start]);
    std::vector<float> values((file.size() - start) / size_of(type));
    decode(type, data, values);
    for (float& value : values) value *= factor;
    encode(type, values, data);
    dir.write("V.npy", file);
  }

  TempDir dir;
  const std::string option = "--n-repeat 1 --load " + dir.path() + " ";
};

TEST_F(Load, AFlagAtItsDefaultStillCounts) {
  dump("--kv-dtype int8 --num-q-heads 4 --window 8 --alibi");
  EXPECT_EQ(refusal("--kv-dtype fp8"),
            "--kv-dtype fp8 contradicts the files of --load, which have int8");
  EXPECT_EQ(refusal("--kv-dtype auto"),
            "--kv-dtype auto contradicts the files of --load, which have int8");
  EXPECT_EQ(refusal("--num-q-heads 8"),
            "--num-q-heads 8 contradicts the files of --load, which have 4");
  EXPECT_EQ(refusal("--alibi=no"), "--alibi no contradicts the files of --load, which have yes");
  EXPECT_EQ(load().resolved.at("window"), "8");
  EXPECT_FALSE(load("--window 0").resolved.contains("window"));
  EXPECT_EQ(shell("pa-sweep run --kv-dtype fp8 --out " + dir / "r " + option).exit_code, 2);
}

TEST_F(Load, TheRecordsCommandRunsTheSameCase) {
  dump("--kv-dtype int8 --window 8");
  for (const std::string flags : {"", "--window 0"}) {
    const std::string first = shell("pa-repro --json --device sim " + option + flags).out;
    const std::string key = R"("command":"pa-repro )";
    const std::string rest = first.substr(first.find(key) + key.size());
    EXPECT_EQ(repro(rest.substr(0, rest.find('"'))).resolved, load(flags).resolved);
  }
  EXPECT_EQ(Sweep("--device sim " + option).count(Verdict::ok), 1);
}

TEST_F(Load, PlainFp8MeansTheDumpsOwnE4m3) {
  dump("--arch gfx942");
  EXPECT_EQ(load("--kv-dtype fp8").resolved.at("kv_dtype"), "fp8_e4m3fnuz");
  dump("--kv-dtype fp8_e5m2");
  EXPECT_EQ(refusal("--kv-dtype fp8"),
            "--kv-dtype fp8 contradicts the files of --load, which have fp8_e5m2");
}

TEST_F(Load, AFileOfIntegersCannotOverruleCaseJson) {
  dump("");
  EXPECT_EQ(refusal("--kv-dtype int8"),
            "--load: DIR/K.npy: it would be read as int8, and case.json says fp8_e4m3");
  for (const char* name : {"K.npy", "V.npy"}) edit(name, "'|u1'", "'|i1'");
  EXPECT_EQ(refusal(), "--load: DIR/K.npy: it would be read as int8, and case.json says fp8_e4m3");
  dump("--dtype fp16");
  edit("Q.npy", "'<f2'", "'<u2'");
  EXPECT_EQ(refusal(), "--load: DIR/Q.npy: it would be read as bf16, and case.json says fp16");
}

TEST_F(Load, TinyAndHugeValuesAreJudgedAsOthersAre) {
  for (const auto& [type, factor] : {std::pair(Element::fp16, 1e-4F),

                                     {Element::bf16, 1e-25F},
                                     {Element::bf16, 1e25F}}) {
    dump("--inputs uniform --kv-dtype auto --dtype " + std::string(element_name(type)));
    scale_v(type, factor);
    EXPECT_EQ(summary(load()), "OK") << factor;
    EXPECT_EQ(load("--kernel specimen:causal-off-by-one").label(), "WRONG@0") << factor;
  }
}

}  // namespace
}  // namespace pa::test
