// For each specimen, a case that catches it on sim.
#pragma once

#include <string>
#include <vector>

namespace pa::test {

struct Catch {
  std::string specimen;
  std::string flags;
  std::string verdict;  ///< How its summary starts.
};

inline const std::string fp8_at_1024 = "--bs 2 --ctx 1024 --kv-dtype fp8";

inline const std::vector<Catch> catches{
    {"q-overread", "--bs 1 --ctx 16", "CRASH@0 read past the end of Q"},
    {"q-underread", "--bs 1 --ctx 16 --placement guard-start",
     "CRASH@0 read before the start of Q"},
    {"kv-offset-32", "--bs 1 --ctx 16 --page-ids 2^20", "CRASH@0 read before the start of K"},
    {"lost-carry", "--bs 1 --ctx 16 --page-ids 8000 --straddle",
     "CRASH@0 read before the start of K"},
    {"unmasked-tail", "--bs 2 --ctx 37 --poison v-tail",
     "WRONG@0 NaN or infinity in 48 of 48 rows"},
    {"table-overread", "--bs 2 --ctx 48", "CRASH@0 read past the end of block_table"},
    {"output-overwrite", "--bs 1 --ctx 16", "CRASH@0 write past the end of O"},
    {"empty-sequence", "--bs 1 --ctx 16 --pad-bs 2 --table-pad -1",
     "CRASH@0 read before the start of k_scale"},
    {"unwritten-rows", "--bs 1 --ctx 16",
     "WRONG@0 output not written in 16 of 24 rows, first at sequence 0, token 1, head 0"},
    {"causal-off-by-one", fp8_at_1024, "WRONG@0 wrong values at sequence 0"},
    {"window-off-by-one", fp8_at_1024 + " --window 256", "WRONG@0 wrong values at sequence 0"},
    {"ignored-soft-cap", fp8_at_1024 + " --soft-cap 50", "WRONG@0 wrong values at sequence 0"},
    {"missed-rescale", fp8_at_1024, "WRONG@0 wrong values at sequence 0"},
    {"missing-barrier", "--bs 1 --ctx 64", "WRONG@0"},
    {"missing-wait", "--bs 1 --ctx 64 --schedule late", "WRONG@0"},
    {"workgroup-race", "--seq-lens 0:40,2:16",
     "WRONG@0 workgroups (0,0,0) and (1,0,0) race to write different values to byte 0 of O"},
    {"dirty-scratch", "--bs 1 --ctx 16 --kv-splits 2 --poison scratch", "WRONG@0 NaN or infinity"},
    {"endless-loop", "--bs 1 --ctx 16",
     "HANG@0 a workgroup did not finish in 26,291,456 instructions"},
    {"missing-mask", "--mla --bs 1 --ctx 40 --dtype fp8", "WRONG@0 wrong values at sequence 0"},
    {"wrong-lse", "--mla --bs 1 --ctx 40 --lse", "WRONG@0 wrong log-sum-exp at sequence 0"},
};

}  // namespace pa::test
