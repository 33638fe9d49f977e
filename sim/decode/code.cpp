#include "sim/decode/code.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "sim/core/fault.hpp"

namespace pa::sim {
namespace {

void past_the_end(Wave& /*wave*/, const Instruction& /*in*/) {
  throw Fault{Stop::Kind::illegal_instruction, "the wave ran past the end of the code"};
}

}  // namespace

Program::Decoded::Decoded(Image loaded) : image(std::move(loaded)) {
  if (image.code_begin > image.code_end || image.code_end > image.bytes.size() ||
      image.code_end > UINT32_MAX || image.code_begin % 4 != 0) {
    throw ToolError("the code, from {:#x} to {:#x}, is misaligned or outside an image of {} bytes",
                    image.code_begin, image.code_end, image.bytes.size());
  }
  index_of_word_.assign((image.code_end - image.code_begin) / 4, no_instruction);
  instructions.reserve(index_of_word_.size() + 1);

  Decoder decoder(image.target, isa);
  u64 pc = image.code_begin;
  while (pc + 4 <= image.code_end) {
    if (const auto part = image.left_out.find(pc);
        part != image.left_out.end() && part->second > pc) {
      pc = round_up(std::min(part->second, image.code_end), 4);
      continue;
    }
    u64 bits = 0;
    std::memcpy(&bits, &image.bytes[pc], std::min<u64>(sizeof bits, image.code_end - pc));
    const Instruction instruction = decoder.decode(bits, static_cast<u32>(pc));
    index_of_word_[(pc - image.code_begin) / 4] = static_cast<u32>(instructions.size());
    if (pc + instruction.size > image.code_end) break;
    instructions.push_back(instruction);
    pc += instruction.size;
  }
  instructions.push_back({.execute = past_the_end, .pc = static_cast<u32>(pc)});
  registers = decoder.register_use();
}

const Instruction* Program::Decoded::instruction_at(u64 offset) const {
  const u64 word = (offset - image.code_begin) / 4;
  if (offset < image.code_begin || word >= index_of_word_.size()) {
    throw Fault{Stop::Kind::illegal_instruction,
                fmt::format("jump to {:#x}, which is outside the code", offset)};
  }
  if (offset % 4 != 0 || index_of_word_[word] == no_instruction) {
    unsupported(fmt::format("a jump to {:#x}, which is inside another instruction", offset));
  }
  return &instructions[index_of_word_[word]];
}

Program::Program(Image image) : decoded_(std::make_unique<Decoded>(std::move(image))) {}
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

void Program::leave_out(std::map<uint64_t, uint64_t> parts) {
  decoded_->image.left_out = std::move(parts);
  decoded_ = std::make_unique<Decoded>(std::move(decoded_->image));
}

std::vector<uint32_t> Program::addresses() const {
  std::vector<uint32_t> all(decoded_->instructions.size());
  std::ranges::transform(decoded_->instructions, all.begin(), &Instruction::pc);
  return all;
}

std::vector<std::string> Program::missing_instructions() const {
  std::set<std::string> names;
  for (const Instruction& instruction : decoded_->instructions) {
    if (is_missing(instruction)) names.insert(name_of_missing(instruction));
  }
  return {names.begin(), names.end()};
}

}  // namespace pa::sim
