#include "sim/decode/opcode.hpp"

#include <fmt/core.h>

namespace pa::sim {
namespace {

struct EncodingInfo {
  const char* name;
  const char* prefix;  ///< Of its mnemonics, where rows serve several encodings.
  const Opcode* (*find)(Target, u32);
};

template <const auto& Array>
const Opcode* find_in(Target target, u32 number) {
  return Array.find(target, number);
}

const Opcode* no_rows(Target /*target*/, u32 /*number*/) { return nullptr; }

/// In the order of Encoding.
constexpr EncodingInfo encodings[] = {
    {"SOP1", "", find_in<sop1_opcodes>},
    {"SOP2", "", find_in<sop2_opcodes>},
    {"SOPC", "", find_in<sopc_opcodes>},
    {"SOPK", "", find_in<sopk_opcodes>},
    {"SOPP", "", find_in<sopp_opcodes>},
    {"SMEM", "", find_in<smem_opcodes>},
    {"VOP1", "", find_in<vop1_opcodes>},
    {"VOP2", "", find_in<vop2_opcodes>},
    {"VOPC", "", find_in<vopc_opcodes>},
    {"VOP3", "", find_in<vop3_opcodes>},
    {"VOP3P", "", find_in<vop3p_opcodes>},
    {"VOP3P-MAI", "", find_in<mfma_opcodes>},
    {"DS", "", find_in<ds_opcodes>},
    {"MUBUF", "buffer_", find_in<mubuf_opcodes>},
    {"MTBUF", "", no_rows},
    {"FLAT", "flat_", find_in<flat_opcodes>},
    {"GLOBAL", "global_", find_in<global_opcodes>},
    {"SCRATCH", "scratch_", find_in<scratch_opcodes>},
    {"undefined", "", no_rows},
};
static_assert(std::size(encodings) == static_cast<size_t>(Encoding::undefined) + 1);

/// In the order of Form.
constexpr const char* suffixes[] = {"", "_e32", "_e64", "_sdwa", "_dpp"};

const EncodingInfo& info(Encoding encoding) { return encodings[static_cast<int>(encoding)]; }

}  // namespace

const Opcode* find_opcode(Target target, Encoding encoding, u32 number) {
  return info(encoding).find(target, number);
}

std::string raw_words(const Instruction& instruction) {
  std::string first = fmt::format("{:08X}", field(instruction.bits, 31, 0));
  if (instruction.size <= 4) return first;
  return fmt::format("{} {:08X}", first, field(instruction.bits, 63, 32));
}

std::string name_of(const Instruction& instruction) {
  const EncodingInfo& encoding = info(instruction.encoding);
  if (instruction.opcode != nullptr) {
    return fmt::format("{}{}{}", encoding.prefix, instruction.opcode->mnemonic,
                       suffixes[static_cast<int>(instruction.form)]);
  }
  if (instruction.encoding == Encoding::undefined) {
    return fmt::format(".long {:#010x}", field(instruction.bits, 31, 0));
  }
  return fmt::format("{} opcode {:#x} ({})", encoding.name, instruction.number,
                     raw_words(instruction));
}

}  // namespace pa::sim
