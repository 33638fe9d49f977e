// The decoder's names and lengths against llvm-objdump's.
#include "sim/decode/decoder.hpp"

#include <map>
#include <set>
#include <sstream>

#include "repro/device/sim_module.hpp"
#include "sim/decode/code.hpp"
#include "support/process.hpp"
#include "tests/common/aiter.hpp"
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

using namespace sim;

struct Listed {
  std::string mnemonic;
  int size = 0;
};

/// By address. Lines read "\tmnemonic operands // ADDRESS: WORD WORD".
std::map<uint64_t, Listed> disassemble(const std::string& object) {
  std::map<uint64_t, Listed> listing;
  std::istringstream text(run_process({"llvm-objdump-22", "-d", "-z", "-"}, object).out);
  for (std::string line; std::getline(text, line);) {
    const size_t comment = line.find("// ");
    if (!line.starts_with('\t') || comment == std::string::npos) continue;
    Listed& listed = listing[std::stoull(line.substr(comment + 3), nullptr, 16)];
    listed.mnemonic = line.substr(1, line.find_first_of(" /") - 1);
    const size_t words = line.find(':', comment);
    listed.size =
        4 * static_cast<int>((std::min(line.find_first_of("<;", words), line.size()) - words) / 9);
  }
  return listing;
}

constexpr uint64_t s_nop = 0xbf800000;

/// An encoding's fixed bits, where its opcode goes, and operand fields of which at least one suits
/// each of its opcodes.
struct Layout {
  Encoding encoding;
  uint64_t fixed;
  int opcode_shift;
  std::vector<uint64_t> operands;
};

constexpr uint64_t sources(uint64_t a, uint64_t b, uint64_t c) {
  return (a | b << 9 | c << 18) << 32;
}

const std::vector<uint64_t> vop3_operands = {sources(288, 320, 256), sources(288, 320, 0),
                                             sources(288, 0, 0),     sources(8, 128, 0),
                                             sources(288, 320, 8),   sources(288, 8, 0)};
constexpr uint64_t op_sel_hi = uint64_t{3} << 59 | 1 << 14;
constexpr uint64_t no_saddr = uint64_t{0x7f} << 48;

const Layout layouts[] = {
    {Encoding::sop1, 0xbe800000, 8, {0}},
    {Encoding::sop2, 0x80000000, 23, {0}},
    {Encoding::sopc, 0xbf000000, 16, {0}},
    {Encoding::sopk, 0xb0000000, 23, {1}},
    {Encoding::sopp, 0xbf800000, 16, {0}},
    {Encoding::smem, 0xc0000000, 18, {0, 1 << 17}},
    {Encoding::vop1, 0x7e000000, 9, {0, 256}},
    {Encoding::vop2, 0, 25, {256}},
    {Encoding::vopc, 0x7c000000, 17, {256}},
    {Encoding::vop3, 0xd0000000, 16, vop3_operands},
    {Encoding::vop3p,
     0xd3800000,
     16,
     {sources(288, 320, 256), sources(288, 320, 0) | op_sel_hi, sources(288, 0, 0) | op_sel_hi,
      sources(288, 320, 0)}},
    {Encoding::mfma, 0xd3800000, 16, {sources(288, 320, 256)}},
    {Encoding::ds, 0xd8000000, 17, {0}},
    {Encoding::mubuf, 0xe0000000, 18, {0}},
    {Encoding::flat, 0xdc000000, 18, {0}},
    {Encoding::global, 0xdc008000, 18, {no_saddr}},
    {Encoding::scratch, 0xdc004000, 18, {no_saddr}},
};

class Decoding : public WithLlvm {
 protected:
  /// Expects llvm-objdump's name and length from each sample that it accepts, and returns those.
  static std::set<uint64_t> compare(const std::vector<uint64_t>& samples, Target target) {
    std::string text;
    for (size_t i = 0; i < samples.size(); ++i) {
      text += fmt::format("sample{}: .quad {}\n.long {}, {}\n", i, samples[i], s_nop, s_nop);
    }
    auto listing = disassemble(assemble_object(text, target));
    std::set<uint64_t> accepted;
    Decoder decoder(target, HostIsa::portable);
    for (size_t i = 0; i < samples.size(); ++i) {
      const Listed& listed = listing[16 * i];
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
  const std::vector<std::string> paths = aiter_binaries(aiter_head);
  EXPECT_EQ(paths.size(), 107U);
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
