// Descriptions, from the file to the launch. A refusal has exit status 2 and no verdict.
#include "tests/kernels/workshop.hpp"

namespace pa::test {
namespace {

constexpr const char* sound = R"toml([supports]
dtype = ["bf16"]
kv-dtype = ["auto"]
kv-layout = ["plain"]
[let]
seven = "bs + 5"
[scratch.values]
dtype = "int32"
shape = [3]
fill = 41
[scratch.table]
pointers = ["Q", "values"]
[[launch]]
symbol = "probe"
grid = ["bs"]
block = [64]
args = ["O",
        "i32: seven",
        ["i8: -3", "values", "i16: values.size0 ** 2"],
        "table",
        "f64: 1 / 4"]
)toml";

class Described : public Workshop {
 protected:
  Described() {
    run("hip --offload-arch=gfx942 '" PA_SOURCE_DIR "/tests/kernels/probes.hip' -o probes.co");
  }

  /// The command that runs the sound description, with `from` in it changed to `to`.
  std::string edited(const std::string& from, const std::string& to) const {
    std::string text = sound;
    write("k.toml", text.replace(text.find(from), from.size(), to));
    return "pa-repro --kernel probes.co --abi k.toml --device sim --bs 2 --ctx 5 --qlen 1 "
           "--kv-dtype auto --n-repeat 1 --check off ";
  }

  /// The same with other launches.
  std::string launching(const std::string& launches) const {
    const std::string text = sound;
    return edited(text.substr(text.find("[[launch]]")), launches);
  }

  static std::string launch_of(const std::string& symbol) {
    return "[[launch]]\nsymbol = \"" + symbol + "\"\ngrid = [1]\nblock = [64]\nargs = [\"O\"]\n";
  }

  struct Edit {
    const char* from;
    const char* to;
    std::string message;
  };

  void expect_refusals(std::initializer_list<Edit> edits) const {
    for (const auto& [from, to, message] : edits) {
      EXPECT_TRUE(reads_as(run(edited(from, to), 2), "pa-repro: error: k.toml:" + message + "\n"));
    }
  }
};

TEST_F(Described, ArgumentsArriveAsDescribed) {
  EXPECT_EQ(headline(edited("", "")), "OK  1 call finished; the output was not checked");
  EXPECT_TRUE(reads_as(run(edited("fill = 41", "fill = 40"), 1), "CRASH@0..."));
}

TEST_F(Described, DryRunPrintsTheLaunchAndRunsNothing) {
  EXPECT_TRUE(reads_as(run(edited("bs + 5", "bs + 6") + "--dry-run"), R"(probe
  grid (2, 1, 1), block (64, 1, 1), 0 bytes of dynamic shared memory
      0  0          O  bf16 (2, 8, 128), strides (1024, 128, 1)
      8  1          i32 8  (seven)
     16  2.0        i8 -3
     24  2.1        values  int32 (3,), strides (1,)
     32  2.2        i16 9  (values.size0 ** 2)
     40  3          table  int64 (2,), strides (1,)
     48  4          f64 0.25  (1 / 4)
OK  dry run: nothing was launched
...)"));
}

TEST_F(Described, WhatDoesNotFitTheBinaryIsNeverLaunched) {
  expect_refusals({
      {"\"table\",", "", "13: probe takes 5 arguments, and args has 4"},
      {"\"table\",", R"("table", "null",)", "13: probe takes 5 arguments, and args has 6"},
      {"i32: seven", "i64: seven", "18: argument 1 is 4 bytes in the binary, and 8 bytes here"},
      {"f64:", "f32:", "21: argument 4 is 8 bytes in the binary, and 4 bytes here"},
      {"\"i8: -3\",", "", "19: argument 2 is 24 bytes in the binary, and 16 bytes here"},
      {"\"table\",", "\"i64: 0\",", "20: argument 3 is a pointer in the binary, and a value here"},
      {"i32: seven", "K", "18: argument 1 is a value in the binary, and a pointer here"},
      {"[64]", "[64, 2]", "13: block has 128 threads, and probe takes at most 64"},
      {"grid = [\"bs\"]", "", "13: a launch on a GPU needs grid and block"},
      {"\"O\"", "\"Q\"", "13: the case has the tensor O, and no launch takes it"},
  });
  EXPECT_EQ(run(launching(launch_of("dynamic_tile")), 2),
            "pa-repro: error: k.toml:13: dynamic_tile uses dynamic shared memory; give its bytes "
            "as 'shared'\n");
  EXPECT_EQ(run(launching("[[launch]]\nsymbol = 'probe'\ngrid = 1\nblock = 1\n"
                          "args = { 0x0 = 'O', 0x30 = 'f64: 1' }"),
                2),
            "pa-repro: error: k.toml:13: probe takes a pointer at 0x28, which args lacks\n");
}

TEST_F(Described, ArgumentsGoByNameWhereTheBinaryHasNames) {
  const std::string launch = R"toml([[launch]]
symbol = "named"
grid = "1 + has_argument('count') + has_argument('spare')"
block = 64
args = { real = "f64: 2", count = "i32: 7", spare = "K", pad = "zeros", "out.coerce" = "O" }
)toml";
  const std::string command = launching(launch) + "--dry-run";
  EXPECT_EQ(
      run(command, 2),
      "pa-repro: error: k.toml:13: the binary does not name argument 0; give args as a list\n");
  run("hip --offload-arch=gfx942 -fno-discard-value-names '" PA_SOURCE_DIR
      "/tests/kernels/probes.hip' -o probes.co");
  EXPECT_TRUE(reads_as(run(command), R"(named
  grid (2, 1, 1), ...
      8  count      i32 7
     16  real       f64 2
OK  dry run...)"));
  run("sed -i s/count.=/cuont=/ k.toml");
  EXPECT_EQ(run(command, 2),
            "pa-repro: error: k.toml:13: named takes an argument 'count', which args lacks\n");
}

TEST_F(Described, AValueThatDoesNotFitIsRefused) {
  expect_refusals({
      {"bs + 5", "2 ** 31", "18: seven is 2147483648, which overflows i32"},
      {"i8: -3", "u8: -3", "19: -3 is -3, which overflows u8"},
      {"fill = 41", "fill = 0x80000000",
       "10: 2147483648 is 2147483648, outside -2147483648 to 2147483647"},
      {"[\"bs\"]", "[\"bs - 3\"]", "15: bs - 3 is -1, outside 0 to ..."},
      {"[\"bs\"]", "[\"bs / 2\"]",
       "15: in \"bs / 2\": 1.0 is not an integer; divide with // to keep one"},
      {"bs + 5", "1 // (bs - 2)",
       "18: in \"seven\": k.toml:6: in \"1 // (bs - 2)\": it divides by zero"},
      {"bs + 5", "seven", R"(18: in "seven": k.toml:6: in "seven": seven refers to itself)"},
      {"[3]", "[\"table.size0\"]",
       "9: in \"table.size0\": table is known only to launches and to later scratch"},
  });
}

TEST_F(Described, AMistakeInTheFileHasItsLine) {
  expect_refusals({
      {"[let]", "[let", "5: ..."},
      {"block =", "blok =", "16: unknown key 'blok'; did you mean 'block'?"},
      {"[let]", "kv_dtype = 'fp8'\n[let]", "5: 'kv-dtype' is given twice"},
      {"kv-layout = [\"plain\"]", "", "1: [supports] needs dtype, kv-dtype and kv-layout"},
      {"\"plain\"", "\"flat\"", "4: ...flat..."},
      {"\"plain\"", "\"auto\"", "4: list what the kernel takes, not auto"},
      {"\"bf16\"", "", "2: the list is empty, so no case could run"},
      {"seven =", "bs =", "6: the name bs is taken"},
      {"scratch.values", "scratch.Q", "7: the name Q is taken"},
      {"pointers", "fill = 0\npointers", "11: a table of pointers has no dtype, shape or fill"},
      {"\"table\",", "\"tabel\",",
       "20: 'tabel' is neither a tensor nor a typed value ...; did you mean 'table'?"},
      {"i32: seven", "int: seven",
       "18: the type in 'int: seven' is not one of i8 to i64, u8 to u64, f32 and f64"},
      {"[supports]", "alignment = 24\n[supports]", "1: alignment is a power of two up to 256"},
  });
}

TEST_F(Described, AnEightBitCacheNeedsItsScales) {
  EXPECT_EQ(run(edited("\"auto\"", "\"fp8\"") + "--kv-dtype fp8", 2),
            "pa-repro: error: k.toml:1: an 8-bit kv-dtype needs kv-scale\n");
  EXPECT_EQ(
      run(edited("[\"auto\"]", "'fp8'\nkv-scale = 'page'") + "--kv-dtype fp8", 2),
      "pa-repro: error: k.toml:14: the case has the tensor k_scale, and no launch takes it\n");
}

TEST_F(Described, WhatIsNotSupportedIsSkipped) {
  const auto skip = [&](const std::string& lines, const std::string& flags) {
    return headline(edited("[let]", lines + "\n[let]") + flags, 125);
  };
  EXPECT_EQ(skip("", "--dtype fp16"), "SKIP  the kernel takes --dtype bf16, not fp16");
  EXPECT_EQ(skip("", "--window 4"), "SKIP  the kernel does not support --window");
  EXPECT_EQ(skip("", "--qlen 2"),
            "SKIP  the kernel does not support more than one query token in a sequence");
  EXPECT_EQ(skip("require = 'warp_size == 32'", ""),
            "SKIP  the kernel needs warp_size == 32, and warp_size is 64");
  EXPECT_EQ(skip("require = { that = 'bs > 2', reason = 'too few' }", ""),
            "SKIP  the kernel does not support this: too few");
  EXPECT_EQ(skip("require = [{ that = 'bs > 2', when = 'lse' }, { that = 'bs > 3', when = 'bs' }]",
                 "--bs 1"),
            "SKIP  the kernel needs bs > 3, and bs is 1");
  EXPECT_EQ(headline(launching(launch_of("tile_160") +
                               "[[variant]]\nsymbol = '_([0-9]+)'\nrequire = 'ctx == $1'"),
                     125),
            "SKIP  the kernel needs ctx == 160, and ctx is 5");
}

TEST_F(Described, ASymbolNeverStandsForALongerOne) {
  EXPECT_EQ(headline(launching(launch_of("tile_{10 * block_size}")) + "--dry-run"), "tile_160");
  EXPECT_EQ(headline(launching(launch_of("tile_{block_size}")), 125),
            "SKIP  the binary has no kernel tile_16");
  EXPECT_TRUE(reads_as(run(launching(launch_of("tile_16")), 125),
                       "ERROR  the binary has no kernel tile_16; it has probe, ..."));
  EXPECT_EQ(headline(launching(launch_of("instanceILi{block_size}E")) + "--dry-run"),
            "_Z8instanceILi16EEvPi");
}

TEST_F(Described, TheSymbolFlagChoosesAmongSeveralKernels) {
  const std::string command = launching(launch_of("")) + "--dry-run ";
  EXPECT_TRUE(
      reads_as(run(command, 125), "ERROR  choose a kernel with --symbol: probe, tile_160, ..."));
  EXPECT_EQ(headline(command + "--symbol tile_"), "tile_160");
  EXPECT_EQ(headline(command + "--symbol instance", 125),
            "ERROR  choose a kernel with --symbol: instance<16>, instance<160>");
}

TEST_F(Described, LaunchesRunInOrderWhereTheyApply) {
  const std::string command = launching(launch_of("tile_160") + "when = 'bs > 2'\n" +
                                        launch_of("instanceILi16E") + "when = 'bs > 1'\n") +
                              "--dry-run ";
  EXPECT_TRUE(reads_as(run(command + "--bs 3"), "tile_160\n...\n_Z8instanceILi16EEvPi\n..."));
  EXPECT_EQ(headline(command), "_Z8instanceILi16EEvPi");
  EXPECT_EQ(headline(command + "--bs 1", 125),
            "SKIP  no launch of the description applies to this case");
}

TEST_F(Described, SharedMemoryMustFitTheChip) {
  EXPECT_EQ(headline(launching(launch_of("tile_160") + "shared = '65536 - 640'")),
            "OK  1 call finished; the output was not checked");
  EXPECT_EQ(headline(launching(launch_of("tile_160") + "shared = '65536 - 639'"), 125),
            "ERROR  tile_160 needs 65,537 bytes of LDS, and gfx942 has 65,536");
}

TEST_F(Described, ADraftRunsOnlyOnceItIsFilledIn) {
  EXPECT_TRUE(reads_as(run("pa-repro --kernel probes.co --draft", 125),
                       "ERROR  choose a kernel with --symbol: ..."));
  const std::string command = edited("", "") + "--abi draft.toml";
  run("pa-repro --kernel probes.co --symbol dynamic --draft > draft.toml");
  for (const char* edit :
       {"s/KV_DTYPE/auto/", "s/DTYPE/bf16/", "s/LAYOUT/plain/", "s/HEAD_SIZE/128/",
        "s/PAGE_SIZE/16/", "s/TENSOR/O/", "s/THREADS/64/", R"(s/"[XYZ]"/1/g)", "s/BYTES/256/"}) {
    run(command, 2);
    run(std::string("sed -i '") + edit + "' draft.toml");
  }
  EXPECT_EQ(headline(command), "OK  1 call finished; the output was not checked");
}

TEST_F(Described, ItsOwnNamesWinOverThoseThatCameAfterTheFirstRelease) {
  const std::string own =
      "[let]\nsoftmax_scale = 7\nseven = 'softmax_scale'\n"
      "[scratch.q_scale]\ndtype = 'fp32'\nshape = [1]\n";
  EXPECT_TRUE(reads_as(run(edited("[let]\nseven = \"bs + 5\"\n", own) + "--dry-run"),
                       "...i32 7  (seven)..."));
}

TEST_F(Described, AnExpressionCanChooseATensor) {
  const std::string command = edited("\"table\",", "\"tensor: if(bs == 2, 'table', 'tabel')\",");
  EXPECT_TRUE(reads_as(run(command + "--dry-run"), "...table  int64..."));
  EXPECT_TRUE(
      reads_as(run(command + "--bs 3", 2), "...argument 3 is 'tabel', which is no tensor..."));
}

}  // namespace
}  // namespace pa::test
