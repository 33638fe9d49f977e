// Sweeps and triage with the real pa-repro, on the bundled kernels and on AITER's.
#include "support/text.hpp"
#include "tests/common/aiter.hpp"
#include "tests/common/made_up_aiter.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

class Specimens : public testing::Test, protected Scratch {
 protected:
  static std::string matrix(const std::string& name) {
    return shell_quote(source_dir + "/matrices/" + name);
  }

  const std::string small = " --device sim --ctx 16 --n-repeat 1 --num-blocks 64 ";
  const std::string kernels = shell_quote(build_dir + "/kernels/");
};

TEST_F(Specimens, PositiveControlsRunApartFromTheCells) {
  const std::string report =
      out("pa-sweep run --bs 1,2 --placement guard-end,guard-start --out r" + small);
  EXPECT_EQ(records("r/results.jsonl", {"/role", "/label"}), Words(4, "cell OK"));
  EXPECT_EQ(records("r/positive-controls.jsonl", {"/case/kernel", "/label"}),
            Words({"specimen:q-overread CRASH@0", "specimen:q-underread CRASH@0",
                   "specimen:unwritten-rows WRONG@0"}));
  EXPECT_TRUE(contains(report, "4 cells: 4 OK. Simulated on the CPU."));
  EXPECT_EQ(json_at(read("r/run.json"), "/devices/0/kind"), "sim");
  EXPECT_EQ(json_at(read("r/run.json"), "/kernels/0/sha256"),
            records("r/results.jsonl", {"/kernel/sha256"}).at(0));
}

TEST_F(Specimens, NoneRunsWhereNothingIsPromised) {
  EXPECT_TRUE(contains(out("pa-sweep run --bs 1 --placement torch --check off" + small),
                       "- no positive control\n"));
}

TEST_F(Specimens, UnderTorchPlacementOnlyOneBatchSizeCrashes) {
  write("m.toml", "[base]\nkernel = 'specimen:q-overread'\nplacement = 'torch'\ncheck = 'off'\n");
  EXPECT_TRUE(
      contains(out("pa-sweep run m.toml --device sim --ctx 4 --bs 127..129 --n-repeat 3", 1),
               "- CRASH at bs 128, and in no other cell.\n"));
}

TEST_F(Specimens, TheShippedMatricesHaveTheReportsCells) {
  const auto counts = [&](const std::string& name) {
    return sh("pa-sweep run --list " + matrix(name)).err;
  };
  EXPECT_EQ(counts("aiter-3295.toml"), "pa-sweep: 27 cells and 7 controls\n");
  EXPECT_EQ(counts("aiter-3295-grid.toml"), "pa-sweep: 180 cells and 0 controls\n");
  EXPECT_EQ(counts("demo-torch.toml"), "pa-sweep: 21 cells and 6 controls\n");
  EXPECT_EQ(counts("demo-guards.toml"), "pa-sweep: 21 cells and 2 controls\n");
}

TEST_F(Specimens, AStoredCommandRerunsItsCellFromAnywhere) {
  out("mkdir \"it's here\" && cp " + kernels + "q-overread.gfx950.co \"it's here/k.co\"");
  out("pa-sweep run --kernel \"it's here/k.co\" --bs 1 --out r" + small, 1);
  const std::string command = json_at(out("sed \"s|$PWD|..|g\" r/results.jsonl"), "/command");
  EXPECT_TRUE(out("cd r && " + command, 1).starts_with("CRASH@0"));
  EXPECT_TRUE(contains(records("r/results.jsonl", {"/case/kernel"}).at(0), "DIR/it's here/k.co"));
}

TEST_F(Specimens, ResumeRefusesARevisionThatHasMoved) {
  const std::string commit =
      ".gfx950.co k.co && git add k.co && git -c user.name=t -c user.email=t commit -qm k";
  const std::string run =
      "pa-sweep run --git . --path k.co --rev HEAD --bs 1,2 --out r --resume" + small;
  out("git init -q && cp " + kernels + "paged-attention" + commit + " && " + run);
  out("sed -i 2d r/results.jsonl && cp " + kernels + "q-overread" + commit);
  EXPECT_TRUE(contains(refusal(run), "cannot resume r: the binary k.co has changed"));
}

TEST_F(Specimens, AMissingBinaryIsAnErrorAndNoFailedControl) {
  write("m.toml", "grid = [{ bs = 1 }]\ncontrol = [{ bs = 2 }]\n");
  EXPECT_TRUE(contains(out("pa-sweep run m.toml --kernel absent.co", 125),
                       "INCOMPLETE: 2 cells in ERROR, nothing ran."));
}

TEST_F(Specimens, EachCellDumpsIntoItsOwnFolder) {
  out("pa-sweep run --bs 1,2 --dump tensors --out r" + small);
  EXPECT_EQ(split(out("ls tensors"), "\n"), records("r/results.jsonl", {"/id"}));
}

using Triage = Specimens;

TEST_F(Triage, ShrinksAnOverReadAndMeasuresIt) {
  const std::string found =
      out("pa-sweep triage --kernel specimen:q-overread --device sim --json "
          "--window 64 --num-blocks 64 'bs=5 ctx=70 qlen=7'");
  EXPECT_EQ(json_at(found, "/smallest/command"),
            "pa-repro --kernel specimen:q-overread --bs 1 --ctx 3 --qlen 3 --kv-dtype fp8 "
            "--n-repeat 1 --device sim");
  EXPECT_EQ(json_at(found, "/buffer"), "Q");
  EXPECT_EQ(json_at(found, "/reach_bytes"), "2048");
  EXPECT_EQ(json_at(found, "/matters"), R"(["qlen","placement"])");
  const std::string report = json_at(found, "/markdown");
  EXPECT_TRUE(contains(report, "reads 2,048 bytes past the end of Q (simulated)"));
  EXPECT_TRUE(contains(report, "- qlen matters: fails at 3; OK at 2 and 4.\n"));
  EXPECT_TRUE(contains(report, "- batch size (bs) does not matter: fails at 1, 2 and 5.\n"));
  if (find_program("llvm-objdump-22")) {
    EXPECT_TRUE(contains(report, "=> " + json_at(found, "/smallest/fault/pc") + "  "));
  }
}

TEST_F(Triage, SaysWhenAnotherValueRanAnotherBinary) {
  const MadeUpAiter tree;
  tree.place("overreading-decode", "hsa/gfx950/pa/decode.co");
  EXPECT_TRUE(contains(
      out("pa-sweep triage --trials 1 --bs 1 --ctx 9 --qlen 1 --kv-dtype bf16" + tree.flags()),
      "- qlen matters, but perhaps only because it chooses the binary: fails at 1; OK at 2. "
      "Another "
      "binary ran there: at 2 masked.co.\n"));
}

TEST_F(Triage, ShrinksOnlyAsFarAsTheCauseStays) {
  const std::string found = out(
      "pa-sweep triage --json --trials 1 --kernel specimen:missing-mask --bs 1 --qlen 5" + small);
  EXPECT_EQ(json_at(found, "/smallest/mismatch/cause/kind"), "no-mask");
  EXPECT_EQ(json_at(found, "/smallest/case/qlen"), "3");
}

TEST_F(Triage, SaysWhyThereIsNoDisassembly) {
  EXPECT_TRUE(contains(out("ROCM_PATH=none PATH=none " + shell_quote(pa_sweep) +
                           " triage --trials 1 --kernel specimen:q-overread --bs 1" + small),
                       "There is none: no llvm-objdump that knows gfx950"));
}

TEST_F(Triage, MeasuresAnUnderReadOnItsOwnSide) {
  const std::string found =
      out("pa-sweep triage --kernel specimen:q-underread --bs 1 --json" + small);
  EXPECT_TRUE(contains(json_at(found, "/markdown"),
                       "reads " + with_commas(std::stoll(json_at(found, "/reach_bytes"))) +
                           " bytes before the start of Q"));
  const std::string rerun =
      json_at(found, "/smallest/command") + " --placement guard-start --slack ";
  out(rerun + json_at(found, "/reach_bytes"), 0);
  out(rerun + std::to_string(std::stoll(json_at(found, "/reach_bytes")) - 1), 1);
}

TEST_F(Triage, NamesTheTensorOnADeviceThatGivesNoAddress) {
  script("blind",
         "pa-repro \"$@\" | sed -E 's/\"fault\":[{][^}]*[}]/\"fault\":{\"kind\":\"memory\"}/'");
  const std::string found =
      out("PA_REPRO=./blind pa-sweep triage --kernel specimen:q-overread --bs 1 --json" + small);
  EXPECT_EQ(json_at(found, "/smallest/fault/buffer"), "-");
  EXPECT_EQ(json_at(found, "/buffer"), "Q");
  EXPECT_EQ(json_at(found, "/reach_bytes"), "2048");
}

TEST_F(Triage, SaysThatACrashAtALuckySizeDependsOnPlacement) {
  const std::string report =
      out("pa-sweep triage --kernel specimen:q-overread --device sim --ctx 3 "
          "--placement torch --check off --trials 1");
  EXPECT_TRUE(contains(report, "--bs 1 --ctx 3 --qlen 3"));
  EXPECT_TRUE(contains(report, "The crash depends on placement: fails at guard-end"));
}

TEST_F(Triage, ReducesARaggedBatchWithWrongOutput) {
  const std::string found =
      out("pa-sweep triage --kernel specimen:unwritten-rows --device sim --json "
          "--seq-lens 1:9,3:40,1:2");
  EXPECT_EQ(json_at(found, "/smallest/mismatch/kind"), "unwritten");
  EXPECT_EQ(json_at(found, "/smallest/case/bs"), "1");
  EXPECT_EQ(json_at(found, "/buffer"), "null");
}

TEST_F(Triage, RepeatsEachStepOfAFlakyFault) {
  // In every other run the guards are too far away to see the fault.
  script("flaky", R"sh(echo >>count; [ $(($(wc -l <count) % 2)) = 0 ] || set -- "$@" --slack 1M
pa-repro "$@" | sed 's/"slack":1048576/"slack":0/')sh");
  const std::string found =
      out("PA_REPRO=./flaky pa-sweep triage --kernel specimen:q-overread --bs 3 "
          "--jobs 1 --trials 2 --json --check off" +
          small);
  EXPECT_EQ(json_at(found, "/original/label"), "FLAKY 1/2");
  EXPECT_EQ(json_at(found, "/smallest/case/bs"), "1");
  EXPECT_EQ(json_at(found, "/matters/0"), "qlen");
  EXPECT_EQ(json_at(found, "/does_not_matter/0"), "bs");
}

TEST_F(Triage, HasNothingToSayOfASoundCase) {
  const ProcessResult result = sh("pa-sweep triage --bs 1" + small);
  EXPECT_EQ(result.exit_code, 125);
  EXPECT_EQ(result.out + result.err,
            "pa-sweep: error: nothing to triage: the case is OK in 3 runs; "
            "for a rare fault, raise --trials, and to search other shapes, use `pa-sweep audit`\n");
}

using TriageOnAiter = WithAiter;

TEST_F(TriageOnAiter, ExplainsTheReportedCrash) {
  const std::string found = Scratch().out("pa-sweep triage --aiter " + shell_quote(aiter()) +
                                          " --rev aff40475dd --bs 8 --ctx 100 --device sim --json");
  EXPECT_EQ(json_at(found, "/smallest/case/bs"), "1");
  EXPECT_EQ(json_at(found, "/smallest/fault/pc"), "0xb424");
  EXPECT_EQ(json_at(found, "/reach_bytes"), "2048");
  EXPECT_EQ(json_at(found, "/matters"), R"(["qlen","num_q_heads","kv_dtype","placement"])");
}

}  // namespace
}  // namespace pa::test
