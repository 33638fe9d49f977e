// The host device: CPU kernels between guard pages.
#include "tests/kernels/workshop.hpp"

namespace pa::test {
namespace {

const std::string compile =
    "cc -O1 -Wall -Wextra -Werror -shared -fPIC -pthread -Ikernels -I. -o k.so ";
const std::string run_it = "pa-repro --kernel k.so --bs 2 --ctx 20 --qlen 1 --kv-dtype auto ";

class Host : public Workshop {
 protected:
  /// Builds a kernel that does as the example does, and then `misdeed`. Q and O have 4,096 bytes.
  void build(const std::string& misdeed, const std::string& helpers = "") const {
    write("k.c", R"(#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#define pa_host_attention sound
#include "examples/host/attention.c"
#undef pa_host_attention
)" + helpers + "\nvoid pa_host_attention(const struct pa_host_call* c) { sound(c); " +
                     misdeed + " }\n");
    run(compile + "k.c -lm");
  }
};

TEST_F(Host, TheExampleIsSound) {
  run(compile + "examples/host/attention.c -lm");
  for (const std::string flags :
       {"--dtype bf16", "--dtype fp16 --placement guard-start", "--dtype fp32 --num-kv-heads 2"}) {
    EXPECT_TRUE(reads_as(run("pa-repro --kernel k.so --kv-dtype auto --seq-lens 3:40,0:0,2:0,1:17 "
                             "--poison k-tail,v-tail --check full " +
                             flags),
                         "OK  5 calls passed...k.so, host, on the CPU..."));
  }
}

TEST_F(Host, AReadPastTheEndNamesTheTensorAndTheDistance) {
  build("(void)((const volatile char*)c->q)[4096 + 100];");
  EXPECT_TRUE(
      reads_as(headline(run_it, 1), "CRASH@0  ... 100 bytes past the end of Q (4,096 bytes)"));
}

TEST_F(Host, ACrashHasAPcButNoDisassembly) {
  build("(void)((const volatile char*)c->q)[1 << 20];");
  EXPECT_TRUE(reads_as(run("pa-sweep triage --kernel k.so --bs 1 --ctx 1 --qlen 1 --kv-dtype auto"),
                       "...pc 0x...There is none: only AMD's code is disassembled..."));
}

TEST_F(Host, AReadBeforeTheStartNeedsTheOtherGuard) {
  build("(void)((const volatile int32_t*)c->context_lens)[-1];");
  EXPECT_TRUE(reads_as(headline(run_it + "--placement guard-start", 1),
                       "CRASH@0  ... 4 bytes before the start of context_lens (8 bytes)"));
}

TEST_F(Host, AWritePastTheEndIsCaughtInTheCallThatMakesIt) {
  build("static int calls; if (++calls == 3) ((volatile char*)c->out)[4096] = 0;");
  EXPECT_TRUE(reads_as(headline(run_it, 1),
                       "CRASH@2  ... past the end of O (4,096 bytes), at the first byte after it"));
#ifdef __x86_64__
  EXPECT_TRUE(reads_as(run(run_it + "--json", 1), R"(..."access":"write"...)"));
#endif
}

TEST_F(Host, AFaultInTheKernelsOwnThreadIsCaught) {
  build("pthread_t t; pthread_create(&t, 0, stray, c->out); pthread_join(t, 0);",
        "static void* stray(void* out) { ((volatile char*)out)[4100] = 0; return 0; }");
  EXPECT_TRUE(
      reads_as(headline(run_it, 1), "CRASH@0  ... 4 bytes past the end of O (4,096 bytes)"));
}

TEST_F(Host, AWriteToAnInputIsWrong) {
  build("((char*)c->q)[6] ^= 1;");
  EXPECT_TRUE(reads_as(headline(run_it, 1), "WRONG@0  ...byte 6 of Q..."));
}

TEST_F(Host, WrongValuesAreWrong) {
  build("memset((char*)c->out + 2048, 0, 256);");
  EXPECT_TRUE(reads_as(headline(run_it, 1), "WRONG@0  ...sequence 1, token 0, head 0..."));
}

TEST_F(Host, AnAbortIsACrash) {
  build("abort();");
  EXPECT_EQ(headline(run_it, 1), "CRASH@0  the process was killed by SIGABRT during the call");
}

TEST_F(Host, ASignalWithNoAddressIsGivenNone) {
  build("raise(SIGSEGV);");
  EXPECT_EQ(headline(run_it, 1), "CRASH@0  the kernel raised SIGSEGV");
}

TEST_F(Host, ACallThatNeverEndsIsAHang) {
  build("for (;;) pause();");
  EXPECT_EQ(headline(run_it + "--timeout 0.2", 1), "HANG@0  the call did not finish in 0.2 s");
}

TEST_F(Host, TimeForWhichTheJobIsStoppedDoesNotCount) {
  build("kill(getppid(), SIGSTOP); raise(SIGSTOP); usleep(100000);");
  EXPECT_TRUE(reads_as(run("setsid " + run_it +
                           "--n-repeat 1 --timeout 1 & "
                           "while grep -qE 'State:.[RSD]' /proc/$!/status; do sleep 0.01; done; "
                           "sleep 1.5; kill -CONT -$!; wait $!"),
                       "OK  1 call passed..."));
}

TEST_F(Host, ALibraryThatCannotBeLoadedIsNoFinding) {
  build("absent();", "void absent(void);");
  EXPECT_TRUE(reads_as(headline(run_it, 125), "ERROR  cannot load the library: ...absent"));
}

TEST_F(Host, AnyEntryPointRunsFromADescription) {
  write("k.c", R"(#include <stdint.h>
#include <stdlib.h>
struct arguments { void* out; int8_t small; const int64_t* lengths; };
static void check(const struct arguments* a) { if (a->small != 2 || a->lengths[1] != 20) abort(); }
static void (*choose(void))(const struct arguments*) { return check; }
void mine(const struct arguments*) __attribute__((ifunc("choose")));
)");
  write("k.toml", R"(int64 = ["context_lens"]
supports = { dtype = "bf16", kv-dtype = "auto", kv-layout = "plain" }
launch = [{ symbol = "mine", args = ["O", "i8: bs", "context_lens"] }]
)");
  run(compile + "k.c");
  EXPECT_EQ(headline(run_it + "--abi k.toml --check off"),
            "OK  5 calls finished; the output was not checked");
}

}  // namespace
}  // namespace pa::test
