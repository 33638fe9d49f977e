// The registers that each instruction reads and writes, against llvm-objdump's operands.
#include "sim/decode/effects.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "repro/device/sim_module.hpp"
#include "sim/decode/code.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/common/aiter.hpp"
#include "tests/sim/listing.hpp"

namespace pa::test {
namespace {

using namespace sim;
using sim::Target;

using RegisterSet = std::set<int>;

/// The registers in one operand, such as "-|v3|", "s[4:7] offen" or "vcc".
RegisterSet registers_named(const std::string& operand) {
  static const std::map<std::string, RegisterSet> specials{
      {"vcc", {106, 107}},  {"vcc_lo", {106}},  {"vcc_hi", {107}}, {"m0", {124}},
      {"exec", {126, 127}}, {"exec_lo", {126}}, {"exec_hi", {127}}};
  std::vector<std::string> words = split(operand, " -|()[]:");
  if (!words.empty() && (words[0] == "sext" || words[0] == "neg")) words.erase(words.begin());
  if (words.empty()) return {};
  if (specials.contains(words[0])) return specials.at(words[0]);
  const size_t file = std::string_view("sva").find(words[0][0]);
  const bool is_range = words[0].size() == 1;
  if (file == std::string::npos || !(is_range || std::isdigit(words[0][1]) != 0)) return {};
  const int first = std::stoi(is_range ? words[1] : words[0].substr(1));
  const int last = is_range ? std::stoi(words[2]) : first;
  RegisterSet set;
  for (int i = first; i <= last; ++i) set.insert(256 * static_cast<int>(file) + i);
  return set;
}

RegisterSet set_of(std::span<const Registers> ranges) {
  RegisterSet set;
  for (const Registers range : ranges) {
    for (int i = 0; i < range.count; ++i) set.insert(range.first + i);
  }
  return set;
}

bool mentions(const std::string& text, const char* words) {
  return std::ranges::any_of(split(words, " "), [&](const std::string& word) {
    return text.find(word) != std::string::npos;
  });
}

/// How many operands at the start are destinations, by the mnemonic alone.
size_t destinations_in(const Listed& listed) {
  const std::string& name = listed.mnemonic;
  if (name.starts_with("v_")) return mentions(name, "_co_ div_scale mad_u64 mad_i64 swap") ? 2 : 1;
  if (name.starts_with("ds_")) return mentions(name, "read rtn permute swizzle") ? 1 : 0;
  if (name.starts_with("s_")) return mentions(name, "s_cmp s_bitcmp s_set") ? 0 : 1;
  if (mentions(name, "atomic")) return mentions(listed.operands, "sc0") ? 1 : 0;
  return mentions(name, "store lds") || listed.operands.ends_with(" lds") ? 0 : 1;
}

/// Those whose destination is a source too.
bool reads_destination(const std::string& name) {
  return name.starts_with("buffer_atomic") ||
         mentions(name, "fmac dot2c dot4c dot8c swap_b32 s_cmov s_bitset s_addk s_mulk");
}

void expect_effects_as_listed(const Instruction& in, const Listed& listed) {
  const std::string& name = listed.mnemonic;
  const std::vector<std::string> operands = split(listed.operands, ",");
  RegisterSet written;
  RegisterSet read;
  for (size_t i = 0; i < operands.size(); ++i) {
    const RegisterSet named = registers_named(operands[i]);
    const bool is_destination = i < destinations_in(listed);
    if (is_destination) written.insert(named.begin(), named.end());
    if (!is_destination || reads_destination(name)) read.insert(named.begin(), named.end());
  }
  if (mentions(name, "cmpx exec_b64")) written.insert({126, 127});
  if (mentions(name, "div_fmas cbranch_vcc")) read.insert({106, 107});
  if (mentions(name, "movrel addtid _lds_") || listed.operands.ends_with(" lds")) read.insert(124);

  const Effects effects = effects_of(in);
  const RegisterSet own_reads = set_of(effects.reads);
  const RegisterSet own_writes = set_of(effects.writes);
  // OP_SEL can leave one of a pair unread, and a compare-and-swap returns half of its data.
  const bool may_read_less = name.starts_with("v_pk_") && mentions(listed.operands, "op_sel");
  const bool may_write_less = name.starts_with("buffer_atomic_cmpswap");
  EXPECT_TRUE(may_read_less ? std::ranges::includes(read, own_reads) : read == own_reads)
      << name << " " << listed.operands;
  EXPECT_TRUE(may_write_less ? std::ranges::includes(written, own_writes) : written == own_writes)
      << name << " " << listed.operands;
}

/// Bits that pick other registers, or other operands.
std::vector<uint64_t> free_fields(Encoding encoding) {
  const auto at = [](std::initializer_list<int> bits) {
    std::vector<uint64_t> fields;
    for (const int low : bits) fields.push_back(uint64_t{1} << low);
    return fields;
  };
  switch (encoding) {
    case Encoding::sop1:
    case Encoding::sopk:
      return at({3, 20});
    case Encoding::sop2:
      return at({3, 12, 21});
    case Encoding::sopc:
      return at({3, 12});
    case Encoding::smem:
      return at({2, 10, 14, 17, 37, 58});
    case Encoding::vop1:
      return at({3, 22});
    case Encoding::vop2:
      return at({3, 13, 22});
    case Encoding::vopc:
      return at({3, 13});
    case Encoding::vop3:
      return at({4, 11, 57});
    case Encoding::vop3p:
      return at({4, 11, 12, 57});
    case Encoding::mfma:
      return at({7, 9, 10, 15, 59, 60, 62, 63});
    case Encoding::ds:
      return at({25, 35, 44, 53, 62});
    case Encoding::mubuf:
      return at({12, 13, 14, 16, 35, 44, 51, 55, 56});
    case Encoding::scratch:
      return at({13, 35, 44, 48, 55, 62});
    default:
      return at({16, 35, 44, 48, 55, 62});
  }
}

class EffectsOf : public WithListings {};

TEST_F(EffectsOf, EveryRowAreLlvmsOperands) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the same samples each time.
  for (const Target target : {Target::gfx942, Target::gfx950}) {
    std::vector<uint64_t> samples;
    for (const Layout& layout : layouts) {
      for (uint64_t number = 0; number < 0x400; ++number) {
        if (find_opcode(target, layout.encoding, static_cast<uint32_t>(number)) == nullptr)
          continue;
        for (size_t i = 0; i < 36; ++i) {
          uint64_t bits = layout.fixed | number << layout.opcode_shift |
                          layout.operands[i % layout.operands.size()];
          for (const uint64_t one : free_fields(layout.encoding)) {
            if (i >= layout.operands.size() && random() % 2 == 0) bits ^= one;
          }
          samples.push_back(bits);
        }
      }
    }
    const std::vector<Listed> listing = disassemble_each(samples, target);
    Decoder decoder(target, HostIsa::portable);
    std::set<const Opcode*> rows;
    for (size_t i = 0; i < samples.size(); ++i) {
      const Instruction in = decoder.decode(samples[i], 0);
      if (name_of(in) != listing[i].mnemonic || is_missing(in) ||
          mentions(listing[i].operands, "/* ttmp null"))
        continue;
      expect_effects_as_listed(in, listing[i]);
      rows.insert(in.opcode);
    }
    EXPECT_GT(rows.size(), 720U);
  }
}

TEST_F(EffectsOf, EveryFormAreLlvmsOperands) {
  const std::string code = R"(
      v_add_f32_e64 v0, -v1, |s2| clamp
      v_cmp_lt_u32_e64 s[4:5], v0, v1
      v_cmpx_lt_u64_e64 s[4:5], v[2:3], s[8:9]
      v_addc_co_u32_e64 v0, s[0:1], v2, v1, s[6:7]
      v_cndmask_b32_e64 v0, v2, v1, s[6:7]
      v_add_f32_sdwa v0, s1, v2 src0_sel:WORD_1
      v_cmp_eq_u16_sdwa s[2:3], v0, v1 src0_sel:BYTE_0
      v_add_f32_dpp v0, v7, v9 row_shl:1
      v_mov_b64_dpp v[0:1], v[6:7] row_newbcast:1
      v_fmamk_f32 v0, v1, 1.5, v2
      global_load_dwordx3 a[4:6], v2, s[8:9]
      scratch_store_dword v3, v4, s5
      scratch_load_dword v3, off, s5
      buffer_load_dword v3, s[8:11], m0 offen lds)";
  const auto listing = disassemble(assemble_object(code, Target::gfx950));
  const Program program(image_of({}, bytes_of(assemble(code))));
  ASSERT_EQ(listing.size(), 14U);
  for (const auto& [address, listed] : listing)
    expect_effects_as_listed(*program.decoded().instruction_at(0x100 + address), listed);
}

class EffectsInAiter : public WithAiter {};

TEST_F(EffectsInAiter, AreLlvmsOperands) {
  if (!find_program("llvm-objdump-22")) GTEST_SKIP() << "llvm-objdump-22 is not installed";
  std::set<uint64_t> seen;
  for (const std::string& path : aiter_binaries(aiter_head, {"pa", "mla", "mla_v4"})) {
    const std::string file = aiter_file(aiter_head, path);
    const SimModule module(bytes_of(file));
    for (const auto& [address, listed] : disassemble(file)) {
      const Instruction& in = *module.program().decoded().instruction_at(address);
      if (seen.insert(in.bits).second) expect_effects_as_listed(in, listed);
    }
  }
  EXPECT_GT(seen.size(), 10'000U);
}

}  // namespace
}  // namespace pa::test
