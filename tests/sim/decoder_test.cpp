// The decoder's names and lengths against llvm-objdump's.
#include "sim/decode/decoder.hpp"

#include <map>
#include <set>

#include "repro/device/sim_module.hpp"
#include "sim/decode/code.hpp"
#include "support/process.hpp"
#include "tests/common/aiter.hpp"
#include "tests/sim/harness.hpp"
#include "tests/sim/listing.hpp"

namespace pa::test {
namespace {

using namespace sim;
using sim::Target;

class Decoding : public WithListings {
 protected:
  /// Expects llvm-objdump's name and length from each sample that it accepts, and returns those.
  static std::set<uint64_t> compare(const std::vector<uint64_t>& samples, Target target) {
    const std::vector<Listed> listing = disassemble_each(samples, target);
    std::set<uint64_t> accepted;
    Decoder decoder(target, HostIsa::portable);
    for (size_t i = 0; i < samples.size(); ++i) {
      const Listed& listed = listing[i];
      if (listed.mnemonic == ".long") continue;
      const Instruction decoded = decoder.decode(samples[i], 0);
      EXPECT_EQ(name_of(decoded), listed.mnemonic) << std::hex << samples[i];
      EXPECT_EQ(decoded.size, listed.size) << listed.mnemonic;
      accepted.insert(samples[i]);
    }
    return accepted;
  }
};

TEST_F(Decoding, EveryRowHasLlvmsNameAndLengthOnItsTargets) {
  for (const Target target : {Target::gfx942, Target::gfx950}) {
    std::vector<uint64_t> samples;
    std::vector<const Opcode*> rows;
    for (const Layout& layout : layouts) {
      for (uint64_t number = 0; number < 0x400; ++number) {
        const Opcode* row = find_opcode(target, layout.encoding, static_cast<uint32_t>(number));
        if (row == nullptr) continue;
        for (const uint64_t operands : layout.operands) {
          samples.push_back(layout.fixed | number << layout.opcode_shift | operands);
          rows.push_back(row);
        }
      }
    }
    const std::set<uint64_t> accepted = compare(samples, target);
    std::map<const Opcode*, bool> confirmed;
    for (size_t i = 0; i < samples.size(); ++i) confirmed[rows[i]] |= accepted.contains(samples[i]);
    for (const auto& [row, known] : confirmed)
      EXPECT_TRUE(known) << row->mnemonic << " on " << name_of(target);
    EXPECT_GT(confirmed.size(), 800U);
  }
}

TEST_F(Decoding, EveryFormHasLlvmsNameAndLength) {
  const std::string code = R"(
      v_add_f32 v0, 1.5, v1
      v_add_f32_e64 v0, -v1, |s2| clamp
      v_mov_b32_e64 v0, v1
      v_cmp_lt_u32_e64 s[0:1], v0, v1
      v_add_co_u32_e64 v0, s[0:1], v0, v1
      v_add_f32_sdwa v0, v1, v2 src0_sel:WORD_1
      v_cmp_eq_u16_sdwa s[0:1], v0, v1 src0_sel:BYTE_0
      v_mov_b32_dpp v0, v1 row_shl:1
      v_fmamk_f32 v0, v1, 1.5, v2
      s_add_u32 s0, s1, 1000
      s_cmp_eq_u32 1000, s0
      s_mov_b64 s[0:1], 1000)";
  const auto listing = disassemble(assemble_object(code, Target::gfx950));
  const Program program(image_of({}, bytes_of(assemble(code))));
  ASSERT_EQ(listing.size(), 12U);
  for (const auto& [address, listed] : listing) {
    EXPECT_EQ(name_of(*program.decoded().instruction_at(0x100 + address)), listed.mnemonic);
  }
}

TEST_F(Decoding, MissingInstructionsAreNamedOnceEach) {
  const std::string code = assemble(R"(
      v_cubeid_f32 v0, v1, v2, v3
      v_prng_b32 v0, v1
      v_prng_b32 v2, v3
      v_mad_u32_u24 v0, v1, v2, v3 clamp
      s_endpgm)");
  EXPECT_EQ(Program(image_of({}, bytes_of(code))).missing_instructions(),
            (std::vector<std::string>{"VOP3 opcode 0x1c4 (D1C40000 040E0501)",
                                      "v_mad_u32_u24 with CLAMP", "v_prng_b32_e32"}));
}

class DecodingAiter : public WithAiter {};

TEST_F(DecodingAiter, AllBinariesDecodeAsLlvmDoesAndLackNothing) {
  if (!find_program("llvm-objdump-22")) GTEST_SKIP() << "llvm-objdump-22 is not installed";
  const std::vector<std::string> paths = aiter_binaries(aiter_head, {"pa", "mla", "mla_v4"});
  EXPECT_EQ(paths.size(), 214U);
  for (const std::string& path : paths) {
    const std::string file = aiter_file(aiter_head, path);
    const SimModule module(bytes_of(file));
    EXPECT_EQ(module.program().missing_instructions(), std::vector<std::string>{}) << path;
    const Code& code = module.program().decoded();
    const auto listing = disassemble(file);
    ASSERT_EQ(listing.size(), code.instructions.size() - 1) << path;
    for (const auto& [address, listed] : listing) {
      ASSERT_EQ(name_of(*code.instruction_at(address)), listed.mnemonic) << path << " " << address;
    }
  }
}

}  // namespace
}  // namespace pa::test
