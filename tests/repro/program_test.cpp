// pa-repro as a user meets it.
#include <gtest/gtest.h>

#include "repro/case/command.hpp"
#include "support/errors.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

const std::string kernels = shell_quote(PA_BIN_DIR "/../kernels/");

TEST(Program, ACrashSaysWhatWhereAndOnWhat) {
  const auto result = shell("pa-repro --device sim --kernel specimen:q-overread --bs 1 --ctx 16");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(regex_search(R"(^CRASH@0  read up to 2,048 bytes past the end of Q \(6,144 bytes\)
         pc 0x[0-9a-f]+ global_load_[a-z]+, workgroup \(0,0,0\), wave 3, lane 0
         specimen:q-overread, gfx950, simulated on the CPU
         placement guard-end, check sample, fp8 is fp8_e4m3
$)",
                           result.out))
      << result.out;
}

TEST(Program, TheRecordHasThePromisedKeys) {
  const std::string line =
      shell("pa-repro --json --device sim --kernel specimen:q-overread --bs 1 --ctx 16").out;
  for (
      const char* part :
      {R"({"schema":1,"verdict":"CRASH","call":0,"label":"CRASH@0","reason":"read past the end of Q","case":{"bs":1,"ctx":16,"qlen":3,)",
       R"("kv_dtype":"fp8")",
       R"("kernel":{"name":"specimen:q-overread","symbol":"pa_attention","arch":"gfx950","sha256":")",
       R"("device":{"kind":"sim","name":"simulated gfx950","runtime":")",
       R"("buffer":"Q","access":"read")", R"("offset":6144,"past_end":0)",
       R"("command":"pa-repro --kernel specimen:q-overread --bs 1 )", R"("seconds":{"total":)"}) {
    EXPECT_NE(line.find(part), std::string::npos) << part << " in " << line;
  }
}

TEST(Program, TheCommandRerunsTheCaseFromAnAwkwardPath) {
  const TempDir dir;
  const std::string file = shell_quote(dir / "it's \"my\" $kernel, v2.co");
  shell("cp " + kernels + "unwritten-rows.gfx942.co " + file);
  const Record first = simulate("--kernel " + file + " --seq-lens 2:9,1:0 --table-pad -1 --alibi");
  EXPECT_EQ(first.label() + " " + first.kernel.arch, "WRONG@0 gfx942");
  const auto again = shell(case_command(first.c));
  EXPECT_EQ(again.out.substr(0, again.out.find('\n')), "WRONG@0  " + first.reason);
}

TEST(Program, BadFlagsExit2WithNothingOnStandardOutput) {
  for (const auto& [flags, message] :
       {std::pair("--ctx 2^40", "--ctx: 2^40 is outside 0 to 2,147,483,647"),
        {"--kernel ''", "--kernel needs a value"},
        {"--kernel specimen:q-overred",
         "--kernel: there is no specimen:q-overred; did you mean 'specimen:q-overread'?"}}) {
    const auto result = shell(std::string("pa-repro --json ") + flags);
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_EQ(result.err, std::string("pa-repro: error: ") + message + "\n");
  }
}

TEST(Program, WhatItCannotTellIsAnError) {
  EXPECT_EQ(summary(simulate("--kernel no/such.co")),
            "ERROR cannot read no/such.co: No such file or directory");
  EXPECT_EQ(summary(simulate("--aiter tests")),
            "ERROR --aiter tests has no hsa folder and is no git repository");
  EXPECT_TRUE(summary(simulate("--bs 2^20 --ctx 2^30"))
                  .starts_with("ERROR the case is larger than memory"));
  EXPECT_EQ(summary(simulate("--timeout 0.000001")),
            "ERROR sim did not finish within --timeout; a slow host says nothing of the kernel");
  EXPECT_EQ(summary(simulate("--head-size 520")),
            "SKIP the kernel needs head_size <= 512, and head_size is 520");
}

TEST(Program, AKilledSimulatorIsNotTheKernelsFault) {
  const auto result = shell(
      "pa-repro --device sim & until worker=$(cat /proc/$!/task/$!/children) && [ -n \"$worker\" "
      "]; do sleep 0.01; done; "
      "kill -9 $worker; wait $!");
  EXPECT_EQ(result.exit_code, 125);
  EXPECT_TRUE(result.out.starts_with("ERROR  pa-repro's worker was killed by SIGKILL"))
      << result.out;
}

TEST(Program, AClosedPipeKeepsTheExitStatus) {
  EXPECT_EQ(shell("{ sleep 0.2; pa-repro --kernel specimen:unwritten-rows --bs 1 --ctx 16; echo $? "
                  ">&2; } | true")
                .err,
            "1\n");
}

TEST(Program, ALostRecordIsNoSuccess) {
  EXPECT_EQ(shell("pa-repro --bs 1 --ctx 16 --json >/dev/full").exit_code, 125);
}

TEST(Program, APipeOrADeviceAsTheBinaryNeverStalls) {
  const TempDir dir;
  shell("mkfifo " + dir / "pipe");
  EXPECT_EQ(summary(simulate("--kernel " + dir / "pipe")),
            "ERROR " + dir / "pipe" + ": it is empty");
  EXPECT_EQ(summary(simulate("--kernel /dev/zero")), "ERROR cannot read /dev/zero: it is a device");
  EXPECT_EQ(shell("cat " + kernels +
                  "paged-attention.gfx950.co | pa-repro --kernel /dev/stdin --bs 1 --ctx 16")
                .exit_code,
            0);
}

TEST(Program, ASweepRefusesWhatPaReproWouldAndTakesTheNearestShape) {
  const TempDir dir;
  const auto refused = shell("pa-sweep run --bs 1 --ctx 16 --guard bogus --out " + dir / "out");
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_EQ(refused.err, "pa-sweep: error: --guard: there is no tensor 'bogus'\n");
  const std::string matrix =
      dir.write("m.toml", "[base]\nseq-lens = '1:5'\n[[grid]]\nseed = 1\n[[control]]\nbs = 7\n");
  EXPECT_EQ(shell("pa-sweep run --list " + matrix).out,
            "pa-repro --seq-lens 1:5 --kv-dtype fp8 --seed 1\npa-repro --bs 7 --ctx 6724 --qlen 3 "
            "--kv-dtype fp8  # control \n");
}

TEST(Program, TheThreadCountChangesNothing) {
  const TempDir dir;
  for (const char* threads : {"1", "5"})
    simulate(fmt::format("--bs 9 --ctx 50 --threads {0} --dump {1}/{0}", threads, dir.path()));
  EXPECT_EQ(shell(fmt::format("cmp {0}/1/O.npy {0}/5/O.npy", dir.path())).exit_code, 0);
}

TEST(Program, ReadsAnInstalledAiterPackage) {
  const TempDir dir;
  dir.write("aiter/__init__.py", "");
  dir.write("aiter_meta/hsa/gfx942/pa/pa_asm.csv",
            "qType,kvType,Gqa,Mtp,Msk,Hp,knl_name,knl_file\r\nbf16,fp8,8,0,0,0,a,decode.co\r\n"
            "bf16,fp8,8,1,1,0,b,any.co\r\nbf16,fp8,8,13,1,0,c,three.co\r\n");
  for (const char* name : {"decode", "any", "three"}) {
    shell(fmt::format("cp {}paged-attention.gfx942.co {}/aiter_meta/hsa/gfx942/pa/{}.co", kernels,
                      dir.path(), name));
  }
  const std::string flags =
      "--arch MI300X --bs 1 --ctx 16 --num-q-heads 5 --aiter " + dir / "aiter";
  EXPECT_EQ(simulate(flags + " --qlen 1").kernel.name, "decode.co");
  EXPECT_EQ(simulate(flags + " --qlen 2").kernel.name, "any.co");
  EXPECT_EQ(simulate(flags + " --qlen 3").kernel.name, "three.co");
  EXPECT_EQ(summary(simulate(flags + " --kv-dtype int8")),
            "SKIP AITER has no kernel for Q in bf16, KV in int8, GQA 5, qlen 3 and pages of 16");
}

}  // namespace
}  // namespace pa::test
