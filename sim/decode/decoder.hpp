// Machine words in, Instructions out. Any bits decode to something that is safe to execute.
#pragma once

#include "sim/decode/instruction.hpp"
#include "sim/decode/opcode.hpp"

namespace pa::sim {

/// Where FLAT addresses reach the LDS and a lane's scratch memory: 4 GiB each.
constexpr u64 shared_aperture = u64{1} << 48;
constexpr u64 private_aperture = u64{2} << 48;

/// One past the highest indices into Wave::v that some code can reach.
struct RegisterUse {
  int vgpr_end = 1;  ///< v0 holds the thread's id.
  int agpr_end = reg::first_agpr;
};

/// Whether executing the instruction is sure to stop with Stop::Kind::unsupported.
bool is_missing(const Instruction& instruction);
/// For such an instruction: its name, with the operand or modifier if only that is lacking.
std::string name_of_missing(const Instruction& instruction);

class Decoder {
 public:
  Decoder(Target target, HostIsa isa) : target_(target), isa_(isa) {}

  /// Decodes the instruction that starts with the low word of `bits`.
  Instruction decode(u64 bits, u32 pc);

  /// Of all the instructions so far.
  const RegisterUse& register_use() const { return use_; }

 private:
  /// A source as an encoding gives it.
  struct Source {
    u32 code = 0;
    bool neg = false;
    bool abs = false;
    Part part = Part::dword;
    bool sign_extend = false;
  };
  using Sources = std::array<Source, 3>;

  u32 get(int high, int low) const { return field(in_.bits, high, low); }
  bool flag(int index) const { return bit(in_.bits, index); }
  const Semantics& semantics() const { return in_.opcode->semantics; }
  void lacks(const char* what) { in_.gap = what; }

  // decoder.cpp
  void decode_fields();
  bool select(Encoding encoding, u32 number, int size);
  void choose_handler();
  void scalar_alu(Encoding encoding, u32 number);
  void sopk();
  void smem();
  void ds();
  void mubuf();
  void flat();

  // vector_alu.cpp
  void vop_32bit(Encoding encoding, u32 number);
  void sdwa(Sources& sources);
  void dpp(Sources& sources);
  void vop3();
  void vop3_op_sel(Sources& sources);
  void vop3p();
  void mfma();
  void set_vector_operands(u32 vdst, Sources sources);
  void finish_vector_operands();

  // operands.cpp
  u16 use_registers(u32 index, int count);
  Word vector_word(u32 index, int count);
  Operand operand(u32 code, Type type);
  Operand constant(u32 code, Type type);
  Operand modified(const Source& source, Type type);

  Target target_;
  HostIsa isa_;
  RegisterUse use_;
  Instruction in_;
  bool has_literal_ = false;
  bool saturates_ = false;
};

}  // namespace pa::sim
