#include "repro/intake/server_log.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "repro/case/command.hpp"
#include "repro/intake/logged_kernel.hpp"
#include "support/text.hpp"
#include "tests/common/made_up_aiter.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

const std::string fault_line = "Memory access fault by GPU node-2 on address 0x7f0000. Reason: x\n";

/// "SYMBOL PATH GRID", of those that the log has. It is given a few bytes at a time.
std::string kernel_of(std::string_view log) {
  LogReader reader;
  for (; !log.empty(); log.remove_prefix(std::min<size_t>(7, log.size())))
    reader.add(log.substr(0, 7));
  const std::optional<LoggedKernel> kernel = reader.finish().kernel;
  if (!kernel) return "none";
  const auto grid = kernel->grid.value_or(std::array<int64_t, 3>{});
  return join(distinct({kernel->symbol, kernel->path,
                        kernel->grid ? fmt::format("{}x{}x{}", grid[0], grid[1], grid[2]) : ""}),
              " ");
}

TEST(ServerLog, EachWayToNameAKernel) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"(Worker pid=3) [aiter] LoadKernel: one hsaco: /x/hsa//gfx950/pa/a.co",
       "one /x/hsa/gfx950/pa/a.co"},
      {"hipModuleLoad: /x/hsa/a.co GetFunction: one Success", "one /x/hsa/a.co"},
      {":3:rocvirtual.cpp :9: 5 us: ShaderName : void ns::f<a<1>, 2>(int*)", "ns::f<a<1>, 2>"},
      {"ShaderName : \x1b[1;32mone\x1b[0m", "one"},
      {"hipModuleLoad: a.co GetFunction: onehipModuleLoad: b.co GetFunction: two Success",
       "two b.co"},
      {"opening hsa/gfx942/mla/b.co.", "hsa/gfx942/mla/b.co"},
      {"in _ZN5aiter3oneE, it seems", "_ZN5aiter3oneE"},
      {"frame 2: _ZN5aiter4hostEv, see example.com/hsa/x.conf", "none"},
  };
  for (const auto& [line, kernel] : rows)
    EXPECT_EQ(kernel_of(fmt::format("{}\r\n{}", line, fault_line)), kernel);
}

TEST(ServerLog, TheLastKernelBeforeTheFirstFaultIsTaken) {
  const std::string launches =
      "LoadKernel: two hsaco: hsa/b.co\nShaderName : one\ngrid=[64, 1, 1], workgroup=[64, 1, 1]\n"
      "torch.OutOfMemoryError: HIP out of memory\n"
      "ShaderName : two\nDispatch grid=[512, 96, 1], workgroup=[256, 1, 1]\n"
      "ShaderName : __amd_rocclr_copyBuffer\ngrid=[64, 1, 1], workgroup=[64, 1, 1]\n";
  for (const std::string& fault :
       {fault_line, std::string("[HIP error](an illegal memory access was encountered)\n"),
        std::string("RuntimeError: Triton Error [HIP]: Code: 700, Messsage: x\n")})
    EXPECT_EQ(kernel_of(launches + fault + "ShaderName : three\n"), "two hsa/b.co 2x96x1") << fault;
  EXPECT_EQ(kernel_of(fault_line + "LoadKernel: one\nLoadKernel: two\n" + fault_line), "two");
  EXPECT_EQ(kernel_of("LoadKernel: one\nLoadKernel: two"), "two");
}

TEST(ServerLog, TheRuntimesOwnWordAfterTheFaultHolds) {
  EXPECT_EQ(
      kernel_of("LoadKernel: one\n" + fault_line +
                "Kernel Name: two\n\tgrid=[768, 1, 1], workgroup=[256, 1, 1]\nKernel Name: x\n"),
      "two 3x1x1");
  EXPECT_EQ(kernel_of("LoadKernel: one\nMemory Fault Error [faulting addr: 0x1, kernel: two]\n"),
            "two");
}

TEST(ServerLog, AnEccFailureIsNotTheKernelsFault) {
  LogReader reader;
  reader.add("ShaderName : one\nMemory access fault by GPU node-2. Reason: SRAM ECC failure.\n");
  EXPECT_EQ(
      story_of(reader.finish()),
      "line 1 names one; line 2 tells of a failure of the GPU or its runtime, not of a kernel");
}

class LoggedAiter : public testing::Test {
 protected:
  LoggedAiter() : masked(run("--path masked.co --fit").kernel.symbol) {}

  Record run(const std::string& flags) const { return repro(tree.flags() + "--dry-run " + flags); }

  Record with_log(const std::string& text, const std::string& flags = "") const {
    tree.write("server.log", text + "\n" + fault_line);
    return run(flags + " --log " + shell_quote(tree / "server.log"));
  }

  MadeUpAiter tree;
  std::string masked;
};

TEST_F(LoggedAiter, ASymbolAloneFindsItsBinaryOnDiskAndInGit) {
  const std::string only_on_gfx942 = run("--path two-tokens.co --fit").kernel.symbol;
  for (const std::string& rev : {std::string(), " --rev " + tree.commit()}) {
    // By the table, one query token would go to decode.co.
    const Record found = run(fmt::format("--qlen 1 --kv-dtype bf16 --symbol {}{}", masked, rev));
    EXPECT_EQ(summary(found) + " " + found.kernel.name, "OK masked.co");
    const KernelIdentity other =
        run(fmt::format("--fit --symbol {}{}", only_on_gfx942, rev)).kernel;
    EXPECT_EQ(other.name + " " + other.arch, "two-tokens.co gfx942");
    EXPECT_TRUE(run("--symbol no_such" + rev).reason.ends_with(" has a kernel no_such"));
  }
}

TEST_F(LoggedAiter, ALogGivesTheKernelItsChipAndItsGrid) {
  const Record found = with_log(
      fmt::format("LoadKernel: {0} hsaco: /srv/hsa//gfx942/old/masked.co\nShaderName : {0}\n"
                  "grid=[512, 7, 1], workgroup=[256, 1, 1]",
                  masked));
  EXPECT_EQ(summary(found), "OK");
  EXPECT_EQ(
      fmt::format("{} {} {} {}", found.c.path, found.c.arch, found.c.bs, found.c.num_kv_heads),
      "masked.co gfx942 7 2");
  EXPECT_EQ(with_log("LoadKernel: " + masked + " hsaco: hsa/gfx950/renamed.co").kernel.name,
            "masked.co");
  EXPECT_EQ(with_log("LoadKernel: " + masked, "--path decode.co").kernel.name, "decode.co");
  EXPECT_EQ(run("'masked.co fails at bs=3'").kernel.name, "masked.co");
}

TEST_F(LoggedAiter, ALogIsStreamedInAnyFormAndSize) {
  tree.write("end.log", "LoadKernel: " + masked + "\n" + fault_line);
  const std::string end = shell_quote(tree / "end.log");
  for (const std::string& producer :
       {"gzip <" + end, "iconv -t UTF-16 <" + end,
        "head -c 50000000 /dev/zero | tr '\\0' x; cat " + end, "cat " + end + "; yes"}) {
    const ProcessResult result =
        shell("(" + producer + ") | pa-repro --dry-run --log -" + tree.flags());
    EXPECT_NE(result.out.find("masked.co, gfx950"), std::string::npos) << producer << result.err;
  }
}

TEST_F(LoggedAiter, ALogThatCannotHelpIsRefused) {
  tree.write("empty.log", fault_line);
  tree.write("named.log", "LoadKernel: one\n");
  const auto refusal = [&](const std::string& name) {
    const ProcessResult result = shell("pa-repro --log " + shell_quote(tree / name));
    EXPECT_EQ(result.exit_code, 2);
    return result.err.substr(result.err.find(name + ": ") + name.size() + 2);
  };
  EXPECT_TRUE(refusal("empty.log").starts_with("it names no kernel"));
  EXPECT_EQ(refusal("named.log"), "say where the binary of one is, with --aiter or --kernel\n");
  EXPECT_EQ(refusal("absent.log"), "cannot read it: No such file or directory\n");
  EXPECT_EQ(refusal("hsa"), "cannot read it: Is a directory\n");
}

}  // namespace
}  // namespace pa::test
