// Binaries as compilers write them, and files that only look like binaries.
#include <fmt/core.h>

#include "tests/kernels/workshop.hpp"

namespace pa::test {
namespace {

const std::string run_decode =
    "pa-repro --abi examples/hip/decode.toml --bs 2 --ctx 20 --qlen 1 --kv-dtype auto --n-repeat 1 "
    "--kernel ";

class Container : public Workshop {
 protected:
  void compile(const std::string& flags) const { run("hip examples/hip/decode.hip -o k " + flags); }

  void expect_both_targets() const {
    for (const char* arch : {"gfx942", "gfx950"}) {
      EXPECT_TRUE(reads_as(run(run_decode + "k --device sim --arch " + arch),
                           fmt::format("OK  1 call passed...k, {}, simulated...", arch)));
    }
  }

  /// Cuts the file `k` short at several places.
  void expect_truncation_noticed() const {
    for (const char* size : {"40", "$(($(stat -c %s k) / 2))", "-9"}) {
      EXPECT_TRUE(reads_as(run(fmt::format("head -c {} k > cut; {}cut", size, run_decode), 125),
                           "ERROR  cut: truncated or damaged..."));
    }
  }
};

TEST_F(Container, TriageDisassemblesABundleAndNamesTheSourceLine) {
  if (!find_program("llvm-objdump-22")) GTEST_SKIP() << "needs llvm-objdump-22";
  write("stray.hip", R"(extern "C" __attribute__((global)) void stray(const int* q, int* out) {
  out[0] = 0;
  out[1] = q[1 << 20];
})");
  write("stray.toml", R"(supports = {dtype = ["bf16"], kv-dtype = ["auto"], kv-layout = ["plain"]}
launch = [{grid = [1], block = [64], args = ["Q", "O"]}])");
  run("hip stray.hip -o k --offload-arch=gfx942 --offload-arch=gfx950 -gline-tables-only");
  EXPECT_TRUE(reads_as(run("pa-sweep triage --kernel k --abi stray.toml --kv-dtype auto --device "
                           "sim --bs 1 --ctx 3 --qlen 1 --trials 1"),
                       "...The instruction is from ...stray.hip:3...=> 0x...load_dword..."));
}

TEST_F(Container, CodeObject) {
  compile("--offload-arch=gfx950 --no-gpu-bundle-output");
  EXPECT_TRUE(reads_as(run("pa-repro --kernel k --inspect"), R"(k
  sha256     ...

AMD code object for gfx950
  sim has every instruction in it

  kernel     decode
  family     unknown; it needs --abi
  resources  1,536 bytes of LDS, ..., 128 threads at most
  offset  size  argument
       0     8  global_buffer
...
      64     4  by_value

  no hazards
)"));
  EXPECT_TRUE(reads_as(run(run_decode + "k --device sim"), "OK  1 call passed..."));
  EXPECT_EQ(
      headline("pa-repro --kernel k", 125),
      "ERROR  decode is of no known family; describe it with --abi FILE, which --draft can start");
  expect_truncation_noticed();
}

TEST_F(Container, CodeObjectLinkedFromSeveralFiles) {
  const std::string to_assembly = "hip examples/hip/decode.hip --offload-arch=gfx942 -S ";
  // The marker of a compilation unit would be defined twice.
  run(to_assembly + "-Ddecode=other -o - | sed s/__hip_cuid_/other_/g >first.s");
  run(to_assembly + "-o second.s");
  run("clang++-22 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib first.s second.s -o k");
  for (const char* symbol : {"other", "decode"}) {
    EXPECT_TRUE(
        reads_as(run(run_decode + "k --device sim --symbol " + symbol), "OK  1 call passed..."));
  }
}

TEST_F(Container, PlainBundle) {
  compile("--offload-arch=gfx942,gfx950");
  ASSERT_EQ(run("head -c 24 k"), "__CLANG_OFFLOAD_BUNDLE__");
  expect_both_targets();
  expect_truncation_noticed();
}

TEST_F(Container, CompressedBundle) {
  compile("--offload-arch=gfx942,gfx950 --offload-compress");
  ASSERT_EQ(run("head -c 4 k"), "CCOB");
  expect_both_targets();
  expect_truncation_noticed();
}

TEST_F(Container, WrongArchitecture) {
  compile("--offload-arch=gfx90a");
  EXPECT_EQ(headline(run_decode + "k --device sim", 125),
            "ERROR  sim runs gfx942 and gfx950, not gfx90a");
  EXPECT_EQ(headline(run_decode + "k --arch gfx950", 125),
            "ERROR  k is built for gfx90a, which does not suit --arch gfx950");
  EXPECT_EQ(headline(run_decode + "k --device host", 125),
            "ERROR  k is built for gfx90a, which does not suit --device host");
}

TEST_F(Container, WhatIsNoKernelSaysWhatItIs) {
  write("empty", "");
  write("pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
  run("cp /bin/sh program && cp examples/hip/decode.hip source");
  EXPECT_EQ(headline(run_decode + "empty", 125), "ERROR  empty: it is empty");
  EXPECT_EQ(headline(run_decode + "pointer", 125),
            "ERROR  pointer: it is a Git LFS pointer, not the file; run `git lfs pull`");
  EXPECT_EQ(headline(run_decode + "program", 125),
            "ERROR  program: it is a host executable or object file, not a GPU binary or a shared "
            "library");
  EXPECT_TRUE(reads_as(headline(run_decode + "source", 125),
                       "ERROR  source: ...a source file must be compiled first"));
}

TEST_F(Container, PtxParametersFollowTheirAlignment) {
  write("k", R"(// .entry commented_out(
.version 8.0
.target sm_80
.visible .entry mine(.param .u8 a, /* , */ .param .align 8 .b8 b[24], .param .f32 c,
                     .param .u64 .ptr .global .align 16 d)
.reqntid 64, 2
{ ret; }
)");
  EXPECT_TRUE(reads_as(run("pa-repro --kernel k --inspect"), R"(...
PTX for sm_80 (PTX)

  kernel     mine
  family     unknown; it needs --abi
  resources  128 threads at most
  offset  size  argument
       0     1
       8    24
      32     4
      40     8  global_buffer
)"));
}

class Nvcc : public Container {
 protected:
  void SetUp() override {
    if (std::string_view(PA_NVCC).empty()) GTEST_SKIP() << "built without nvcc";
  }

  /// Compiles the probes to `k`, and expects their signatures back.
  void expect_probes(const std::string& flags, const std::string& heading) const {
    run("nvcc -x cu -I. '" PA_SOURCE_DIR "/tests/kernels/probes.hip' -o k " + flags);
    EXPECT_TRUE(
        reads_as(run("pa-repro --kernel k --inspect --symbol probe"), "...\n" + heading + R"(

  kernel     probe
  family     unknown; it needs --abi
  resources  64 threads at most
  offset  size  argument
       0     8...
       8     4
      16    24
      40     8...
      48     8
)"));
    EXPECT_EQ(run("sed s/decode/probe/ examples/hip/decode.toml | sed s/'\\[128'/[64/ > k.toml; " +
                      run_decode + "k --abi k.toml --dry-run",
                  2),
              "pa-repro: error: k.toml:10: probe takes 5 arguments, and args has 11\n");
  }

  void expect_static_shared_memory() const {
    EXPECT_TRUE(reads_as(run("pa-repro --kernel k --inspect --symbol tile_160"),
                         "...resources  640 bytes of LDS, ..."));
  }
};

TEST_F(Nvcc, CubinForAmpere) {
  expect_probes("-cubin -arch=sm_80", "cubin for sm_80");
  expect_static_shared_memory();
  expect_truncation_noticed();
  EXPECT_EQ(headline(run_decode + "k --device sim", 125),
            "ERROR  k is built for sm_80, which does not suit --device sim");
}

TEST_F(Nvcc, CubinForHopper) {
  expect_probes("-cubin -arch=sm_90", "cubin for sm_90");
  expect_static_shared_memory();
}

TEST_F(Nvcc, Fatbin) {
  expect_probes("-fatbin -gencode 'arch=compute_80,code=[sm_90,compute_80]'",
                "fatbin for ...sm_90...");
  expect_truncation_noticed();
}

TEST_F(Nvcc, Ptx) { expect_probes("-ptx -arch=sm_80", "PTX for sm_80 (PTX)"); }

}  // namespace
}  // namespace pa::test
