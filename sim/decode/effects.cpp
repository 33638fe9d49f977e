#include "sim/decode/effects.hpp"

#include <fmt/format.h>

namespace pa::sim {
namespace {

constexpr Registers vcc{code::vcc, 2};
constexpr Registers m0{code::m0, 1};
constexpr Registers exec{code::exec, 2};

/// None for a constant or a status bit.
Registers starting_at(u32 first, u32 count) {
  if (count == 0 || (first >= code::scalar_end && first < code::vector)) return {};
  return {static_cast<u16>(first), static_cast<u16>(count)};
}

bool is_scalar_alu(const Instruction& in) {
  return is_scalar_arithmetic(in) || in.encoding == Encoding::sopp;
}

bool is_vector_memory(const Instruction& in) { return enters(in, Queue::vector_memory); }

/// The registers of A or B in `format`: 2 and 3 have elements of 6 bits, and 4 of 4.
u32 width_in_format(u32 format) { return format == 4 ? 4 : format == 2 || format == 3 ? 6 : 8; }

Registers source_of(const Instruction& in, int n) {
  const Semantics& semantics = in.opcode->semantics;
  const auto [low, high] = in.src[n];
  const u32 width = semantics.widths.sources[n];
  if (is_scalar_alu(in) && semantics.sources[n].kind == Type::mask) return {};  // SCC
  if (n == 0 && in.form == Form::dpp) return starting_at(code::vector + in.immediate, width);
  if (n < 2 && in.opcode->has(any_format))
    return starting_at(low.code,
                       width_in_format(n == 0 ? field(in.bits, 10, 8) : field(in.bits, 63, 61)));
  // OP_SEL can swap the two registers of a packed operand, or take both elements from one.
  if (semantics.sources[n].pair && width == 2)
    return starting_at(std::min(low.code, high.code), low.code == high.code ? 1 : 2);
  return starting_at(low.code, width);
}

void add_address(const Instruction& in, Effects& effects) {
  const u32 vector = in.src[0].low.code;
  const auto [scalar, offset] = in.src[2];
  if (in.encoding == Encoding::mubuf) {
    effects.reads[0] = starting_at(vector, field(in.bits, 13, 13) + field(in.bits, 12, 12));
    effects.reads[2] = starting_at(scalar.code, 4);
    effects.reads[3] = starting_at(offset.code, 1);
  } else if (in.encoding == Encoding::scratch) {
    effects.reads[0] = starting_at(vector, 1);
    effects.reads[2] = starting_at(scalar.code, 1);
  } else {
    effects.reads[0] = starting_at(vector, scalar.code == code::constant ? 2 : 1);
    effects.reads[2] = starting_at(scalar.code, 2);
  }
}

}  // namespace

std::string name_of(Registers registers) {
  if (registers == vcc) return "vcc";
  if (registers == exec) return "exec";
  if (registers == m0) return "m0";
  if (registers & vcc) return registers.first == code::vcc ? "vcc_lo" : "vcc_hi";
  if (registers & exec) return registers.first == code::exec ? "exec_lo" : "exec_hi";
  constexpr int file_size = 256;
  const char file = "sva"[std::min(registers.first / file_size, 2)];
  const int first = registers.first % file_size;
  if (registers.count == 1) return fmt::format("{}{}", file, first);
  return fmt::format("{}[{}:{}]", file, first, first + registers.count - 1);
}

bool has_known_effects(const Instruction& in) {
  return in.opcode != nullptr && in.opcode->semantics.run[HostIsa::portable] != nullptr;
}

Registers result_of(const Instruction& in) {
  if (!has_known_effects(in)) return {};
  const Semantics& semantics = in.opcode->semantics;
  const bool is_mask = semantics.result.kind == Type::mask;
  if (is_scalar_alu(in) && is_mask) return {};  // SCC
  if (is_vector_memory(in)) {
    const bool has_data = semantics.widths.sources[1] != 0;
    if (has_data ? !atomic_returns(in) : loads_into_lds(in)) return {};
  }
  const bool is_scalar =
      is_scalar_alu(in) || in.encoding == Encoding::smem || is_mask || in.opcode->has(writes_sgpr);
  return starting_at(is_scalar ? in.sdst : code::vector + in.dst.index, semantics.widths.result);
}

Effects effects_of(const Instruction& in) {
  if (!has_known_effects(in)) return {};
  const Opcode& row = *in.opcode;
  Effects effects{.reads = {source_of(in, 0), source_of(in, 1), source_of(in, 2)},
                  .writes = {result_of(in)}};
  const bool is_cache_control = row.semantics.run[HostIsa::portable] == do_nothing;
  if (is_vector_memory(in) && !is_cache_control) add_address(in, effects);
  if (row.has(reads_vcc)) effects.reads[4] = vcc;
  if (row.has(reads_m0) || (is_vector_memory(in) && loads_into_lds(in))) effects.reads[4] = m0;
  if (row.semantics.carries && is_vector_alu(in)) effects.writes[1] = starting_at(in.sdst, 2);
  if (row.has(swaps)) {
    effects.reads[1] = effects.writes[0];
    effects.writes[1] = effects.reads[0];
  }
  if (row.has(writes_exec)) effects.writes[2] = exec;
  return effects;
}

}  // namespace pa::sim
