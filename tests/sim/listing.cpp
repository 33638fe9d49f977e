#include "tests/sim/listing.hpp"

#include <sstream>

#include "support/process.hpp"
#include "support/text.hpp"

namespace pa::test {
namespace {

using sim::Encoding;

constexpr uint64_t s_nop = 0xbf800000;

constexpr uint64_t sources(uint64_t a, uint64_t b, uint64_t c) {
  return (a | b << 9 | c << 18) << 32;
}

const std::vector<uint64_t> vop3_operands = {sources(288, 320, 256), sources(288, 320, 0),
                                             sources(288, 0, 0),     sources(8, 128, 0),
                                             sources(288, 320, 8),   sources(288, 8, 0)};
constexpr uint64_t op_sel_hi = uint64_t{3} << 59 | 1 << 14;
constexpr uint64_t no_saddr = uint64_t{0x7f} << 48;

}  // namespace

const std::vector<Layout> layouts = {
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

// Lines read "\tmnemonic operands // ADDRESS: WORD WORD".
std::map<uint64_t, Listed> disassemble(const std::string& object) {
  std::map<uint64_t, Listed> listing;
  std::istringstream text(run_process({"llvm-objdump-22", "-d", "-z", "-"}, object).out);
  for (std::string line; std::getline(text, line);) {
    const size_t comment = line.find("// ");
    if (!line.starts_with('\t') || comment == std::string::npos) continue;
    Listed& listed = listing[std::stoull(line.substr(comment + 3), nullptr, 16)];
    listed.mnemonic = line.substr(1, line.find_first_of(" /") - 1);
    const size_t first_operand = 1 + listed.mnemonic.size();
    listed.operands = trim(line.substr(first_operand, comment - first_operand));
    const size_t words = line.find(':', comment);
    listed.size =
        4 * static_cast<int>((std::min(line.find_first_of("<;", words), line.size()) - words) / 9);
  }
  return listing;
}

std::vector<Listed> WithListings::disassemble_each(const std::vector<uint64_t>& samples,
                                                   sim::Target target) {
  std::string text;
  for (size_t i = 0; i < samples.size(); ++i)
    text += fmt::format("sample{}: .quad {}\n.long {}, {}\n", i, samples[i], s_nop, s_nop);
  auto listing = disassemble(assemble_object(text, target));
  std::vector<Listed> each(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) each[i] = listing[16 * i];
  return each;
}

}  // namespace pa::test
