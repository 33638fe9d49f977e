// The spellings of each enumeration, in the order of its values.
#include <array>

#include "repro/case/spelling.hpp"

namespace pa {

#define PA_SPELLINGS(Enum, ...)                                           \
  std::span<const Spelling> spellings_like(Enum) {                        \
    static constexpr auto table = std::to_array<Spelling>({__VA_ARGS__}); \
    return table;                                                         \
  }

PA_SPELLINGS(DType, {"auto"}, {"bf16", "bfloat16"}, {"fp16", "float16 half f16"},
             {"fp32", "float32 float f32"}, {"int8", "i8"}, {"fp8", "f8 float8"},
             {"fp8_e4m3", "e4m3 e4m3fn fp8_e4m3fn float8_e4m3 float8_e4m3fn"},
             {"fp8_e4m3fnuz", "e4m3fnuz float8_e4m3fnuz"}, {"fp8_e5m2", "e5m2 float8_e5m2"})
PA_SPELLINGS(KvScale, {"token", "per_token pertoken"}, {"tensor", "per_tensor pertensor"},
             {"page", "per_page block per_block perblock"})
PA_SPELLINGS(KvLayout, {"aiter", "shuffled"}, {"plain", "vllm nhd"}, {"interleaved"},
             {"head-major", "hnd"}, {"vllm-v0"}, {"ds32"}, {"mla-v4"})
PA_SPELLINGS(Causal, {"yes", "y true on 1"}, {"no", "n false off 0"})
PA_SPELLINGS(Pattern, {"probes"}, {"uniform"}, {"normal", "randn"}, {"first"}, {"last"},
             {"mask-edges"}, {"halves"})
PA_SPELLINGS(Poison, {"k-tail"}, {"v-tail"}, {"scale-tail"}, {"page0"}, {"unused-pages"},
             {"registers"}, {"scratch"}, {"garbage"})
PA_SPELLINGS(Placement, {"guard-end"}, {"guard-start"}, {"plain"}, {"torch", "pytorch"})
PA_SPELLINGS(CheckLevel, {"off", "no none false"}, {"sample"}, {"full", "all"})
// A list of ids has no name.
PA_SPELLINGS(PageIds::Mode, {"random"}, {"sequential"}, {"edges"})
PA_SPELLINGS(DeviceKind, {"hip", "rocm"}, {"cuda"}, {"sim"}, {"host"})
PA_SPELLINGS(sim::Schedule, {"apart"}, {"paced"}, {"reverse"}, {"late"}, {"late-lds"})

PA_SPELLINGS(Verdict, {"OK"}, {"CRASH"}, {"WRONG"}, {"HANG"}, {"SKIP"}, {"ERROR"})
PA_SPELLINGS(Fault::Kind, {"memory"}, {"illegal-instruction"}, {"trap"}, {"abort"}, {"watchdog"},
             {"clobbered"}, {"budget"}, {"lds-race"}, {"lds-range"}, {"barrier"}, {"read-only"},
             {"missing-wait"}, {"workgroup-race"})
PA_SPELLINGS(Fault::Access, {"read"}, {"write"})
PA_SPELLINGS(Mismatch::Kind, {"values"}, {"nan"}, {"unwritten"}, {"clobbered"}, {"race"})

}  // namespace pa
