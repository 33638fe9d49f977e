// Libraries, wheels and folders, made from our own example.
#include <nlohmann/json.hpp>

#include "tests/kernels/workshop.hpp"

namespace pa::test {
namespace {

const std::string small_decode = " --bs 2 --ctx 20 --qlen 1 --kv-dtype auto --n-repeat 1 ";
const std::string with_example =
    "pa-repro --abi examples/hip/decode.toml --device sim" + small_decode;

class Library : public Workshop {
 protected:
  Library() {
    write("copy.hip", R"(#include "kernels/portable.hpp"
namespace mine {
template <int Size> __attribute__((global)) void copy(short* to, const short* from) {
  const int at = workgroup_x() * Size + thread_id();
  to[at] = from[at];
}
template __attribute__((global)) void copy<128>(short*, const short*);
template __attribute__((global)) void copy<1280>(short*, const short*);
}
)");
    run("sed 's/: 0);/: 0) + 99;/' examples/hip/decode.hip > faulty.hip");
  }

  void compile(const std::string& source, const std::string& out,
               const std::string& flags = "--offload-arch=gfx942") const {
    run("hip " + source + " -o " + out + " " + flags);
  }

  /// The example's kernel writes to scratch, and one in another module copies that to the output.
  std::string with_two_launches(const std::string& second) const {
    run(R"(sed 's/"O"/"staged"/' examples/hip/decode.toml > two.toml)");
    write("rest",
          "[scratch.staged]\ndtype = 'dtype'\nshape = ['bs', 'num_q_heads', 128]\n[[launch]]\n"
          "symbol = '" +
              second + "'\ngrid = ['bs * num_q_heads']\nblock = [128]\nargs = ['O', 'staged']\n");
    run("cat rest >> two.toml");
    return "pa-repro --abi two.toml --device sim" + small_decode;
  }

  const std::string sound = "examples/hip/decode.hip";
};

TEST_F(Library, EveryBundleIsReadWhetherCompressedOrNot) {
  compile("copy.hip", "a", "--offload-arch=gfx942 --offload-compress");
  compile("copy.hip", "b", "--offload-arch=gfx90a");
  compile(sound, "c", "--offload-arch=gfx942,gfx950 --offload-compress");
  run("library lib.so a b c && cat a c > bundles");
  for (const char* file : {"lib.so", "lib.so --arch gfx942", "bundles --arch gfx942"})
    EXPECT_TRUE(reads_as(headline(with_example + "--kernel " + file), "OK  1 call passed..."));
  EXPECT_TRUE(reads_as(run("pa-repro --kernel lib.so --inspect"), R"(lib.so
  4 modules for gfx942, gfx90a, gfx950

other kernels
       1  decode
       2  mine::copy
...)"));
}

TEST_F(Library, OneCallLaunchesFromSeveralModulesByDemangledNames) {
  run("mkdir -p folder/deep");
  compile(sound, "folder/decode.co");
  compile("copy.hip", "folder/deep/copy.co");
  run("library lib.so folder/deep/copy.co folder/decode.co && zip -qr k.whl folder");
  const std::string command = with_two_launches("copy<{head_size}>");
  for (const char* file : {"lib.so", "folder", "k.whl"})
    EXPECT_TRUE(reads_as(headline(command + "--kernel " + file), "OK  1 call passed..."));
  EXPECT_TRUE(reads_as(run(command + "--kernel lib.so --dry-run"),
                       "decode\n...void mine::copy<128>(short*, short const*)\n..."));
  EXPECT_TRUE(
      reads_as(run("pa-sweep audit --kernel folder --abi two.toml --device sim --ctx 20 --bs 1"),
               "...folder/decode.co  gfx942  OK ...runs only after another kernel..."));
  EXPECT_EQ(headline(with_two_launches("mine::copy<{head_size // 10}") + "--kernel lib.so", 125),
            "SKIP  the binary has no kernel mine::copy<12");
}

TEST_F(Library, AFindingNamesAnInstanceWhoseNameIsCutShort) {
  const std::string space(232, 'n');
  run("sed 's/mine/" + space + "/; s/to.at./to[at + 9999]/' copy.hip > long.hip");
  compile("long.hip", "long");
  compile(sound, "k");
  run("library lib.so k long");
  EXPECT_TRUE(reads_as(run(with_two_launches("copy<128>") + "--kernel lib.so", 1),
                       "CRASH@0  write ... in " + space + "::copy<1..."));
}

TEST_F(Library, NamesakesInAFolderAreNotGuessedBetween) {
  run("mkdir folder");
  compile(sound, "folder/sound.co");
  compile("faulty.hip", "folder/faulty.co");
  EXPECT_EQ(headline(with_example + "--kernel folder", 125),
            "ERROR  several binaries have that kernel; choose one with --symbol: decode@faulty.co, "
            "decode@sound.co");
  run(with_example + "--kernel folder --symbol decode@sound");
  run(with_example + "--kernel folder --symbol @faulty.co", 1);
}

TEST_F(Library, OnlyInstancesWithExternalLinkageAreCopiesOfEachOther) {
  const std::string command = with_two_launches("copy<128>") + "--kernel lib.so";
  const auto build = [&](const std::string& edit) {
    run("sed '" + edit + "' copy.hip > a.hip && sed 's/= from.at./= 0/' a.hip > b.hip");
    compile("a.hip", "a");
    compile("b.hip", "b");
    run("library lib.so k a b");
  };
  compile(sound, "k");
  build("");
  run(command);
  for (const char* edit : {"s/namespace mine/namespace/", "s/<int Size>/& static/"}) {
    build(std::string("s/((global))/((global, used))/; ") + edit);
    EXPECT_TRUE(reads_as(headline(command, 125), "ERROR  several binaries have that kernel..."));
  }
}

TEST_F(Library, TheEntryForTheChipsModesWins) {
  const auto bundle = [&](const std::string& wrong, const std::string& right) {
    compile("faulty.hip", "wrong", "--no-gpu-bundle-output --offload-arch=" + wrong);
    compile(sound, "right", "--no-gpu-bundle-output --offload-arch=" + right);
    run("$(clang++-22 --print-prog-name=clang-offload-bundler) --type=o --output=k "
        "--input=/dev/null "
        "--input=wrong --input=right "
        "--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--" +
        wrong + ",hipv4-amdgcn-amd-amdhsa--" + right);
    return headline(with_example + "--kernel k --arch gfx942");
  };
  EXPECT_TRUE(reads_as(bundle("gfx942:xnack+", "gfx942:xnack-"), "OK..."));
  EXPECT_TRUE(reads_as(bundle("gfx942:sramecc-", "gfx942:sramecc+"), "OK..."));
  compile(sound, "generic", "--offload-arch=gfx9-4-generic -mcode-object-version=6");
  const std::string command = with_example + "--kernel generic --arch ";
  for (const std::string chip : {"gfx942", "gfx950"})
    EXPECT_TRUE(reads_as(run(command + chip), "OK...generic, " + chip + "..."));
}

TEST_F(Library, ItsHashIsThatOfTheCodeInUse) {
  compile(sound, "k", "--offload-arch=gfx942");
  compile("faulty.hip", "faulty");
  compile("copy.hip", "other");
  run("library one.so k && library two.so other k && library three.so faulty");
  const auto hash_of = [&](const std::string& file) {
    return nlohmann::json::parse(
        sh(with_example + "--json --kernel " + file).out)["kernel"]["sha256"];
  };
  EXPECT_EQ(hash_of("one.so"), hash_of("two.so"));
  EXPECT_NE(hash_of("one.so"), hash_of("three.so"));
  EXPECT_EQ(hash_of("one.so").get<std::string>().size(), 64U);
}

TEST_F(Library, AChangedFolderIsNotResumed) {
  run("mkdir folder");
  compile(sound, "folder/k.co");
  const std::string sweep =
      "pa-sweep run --abi examples/hip/decode.toml --device sim --kernel folder --out out" +
      small_decode;
  run(sweep);
  compile("faulty.hip", "folder/k.co");
  EXPECT_TRUE(reads_as(run(sweep + "--resume", 2), "...folder..."));
}

TEST_F(Library, WithAHostEntryPointItRunsOnTheHost) {
  compile(sound, "k");
  run("library lib.so k examples/host/attention.c");
  EXPECT_TRUE(reads_as(run("pa-repro --kernel lib.so" + small_decode), "OK...lib.so, host, ..."));
  EXPECT_TRUE(reads_as(run(with_example + "--kernel lib.so"), "OK...lib.so, gfx942, ..."));
}

TEST_F(Library, AWheelIsAuditedAndABadOneRefused) {
  compile("faulty.hip", "k");
  run("mkdir pkg && library pkg/_C.abi3.so k && echo > pkg/a.py && zip -qr k.whl pkg && zip -q "
      "none.whl pkg/a.py");
  EXPECT_TRUE(reads_as(run("pa-sweep audit --kernel k.whl --abi examples/hip/decode.toml --device "
                           "sim --ctx 20 --bs 1",
                           1),
                       "...Fault 1: wrong values...pa-repro --kernel ...k.whl ..."));
  EXPECT_EQ(headline(with_example + "--kernel none.whl", 125),
            "ERROR  none.whl: there is no GPU code in it");
  EXPECT_EQ(headline("head -c -30 k.whl > cut.whl; " + with_example + "--kernel cut.whl", 125),
            "ERROR  cut.whl: truncated or damaged: the archive's directory cannot be read");
  run("cp k.whl two.whl && head -c 5000 pkg/_C.abi3.so > pkg/cut.so && zip -q two.whl pkg/cut.so");
  EXPECT_TRUE(reads_as(headline(with_example + "--kernel two.whl", 125),
                       "ERROR  two.whl: pkg/cut.so: truncated or damaged..."));
  // Each member claims 3 GiB, in the size field of its entry in the directory.
  run(R"(perl -0777 -pe 's/(PK\x01\x02.{20}).{4}/$1\0\0\0\xc0/gs' k.whl > bomb.whl)");
  EXPECT_TRUE(reads_as(headline(with_example + "--kernel bomb.whl", 125),
                       "ERROR  bomb.whl: it unpacks to more than the limit of 4.0 GiB..."));
}

TEST_F(Library, NvidiasWithEitherCompression) {
  if (std::string_view(PA_NVCC).empty()) GTEST_SKIP() << "built without nvcc";
  const std::string nvcc = "nvcc -x cu -I. -c -Xcompiler -fPIC -arch=sm_90 -Xfatbin -compress-all ";
  run(nvcc + "--compress-mode=speed " + sound + " -o decode.o");
  run(nvcc + "--compress-mode=size copy.hip -o copy.o && cc -shared copy.o decode.o -o lib.so");
  const std::string command =
      with_two_launches("copy<128>") + "--kernel lib.so --device auto --dry-run";
  EXPECT_TRUE(reads_as(run(command), "decode\n...void mine::copy<128>(...lib.so, sm_90..."));
}

TEST_F(Library, ALoneBundleIsTheFirst) {
  compile(sound, "k");
  run("library lib.so k");
  run(with_example + "--kernel lib.so --symbol 'decode@#1'");
  run(with_example + "--kernel lib.so --symbol 'decode@#2'", 125);
}

TEST_F(Library, ADraftThatFailsSaysSoBesideItsFile) {
  EXPECT_TRUE(reads_as(run("pa-repro --kernel absent.co --draft >mine.toml", 125),
                       "pa-repro: error: ...absent.co..."));
}

TEST_F(Library, ADraftStatesOnlyWhatTheSignatureTells) {
  write("half.hip", R"(template <class T> __attribute__((global))
void attend(T*, const T*, const T*, const T*, const int*, float, long) {}
template __attribute__((global)) void attend(TYPE*, const TYPE*, const TYPE*, const TYPE*, const int*, float, long);
)");
  compile("half.hip", "k", "--offload-arch=gfx942 -DTYPE=_Float16");
  EXPECT_TRUE(reads_as(run("pa-repro --kernel k --draft"), R"(...
dtype = ["fp16"]
kv-dtype = ["auto"]
...block_size == PAGE_SIZE...symbol = "void attend<_Float16>(...
  "TENSOR",              # 8 bytes at offset 32, *i32
  "f32: VALUE",          # 4 bytes at offset 40, fp32
  "i64: VALUE",...)"));
  compile("half.hip", "k", "--offload-arch=gfx942 -DTYPE=short");
  EXPECT_TRUE(
      reads_as(run("pa-repro --kernel k --draft"), "...dtype = [\"DTYPE\"]...[\"KV_DTYPE\"]..."));
}

}  // namespace
}  // namespace pa::test
