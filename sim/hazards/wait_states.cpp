// The chip does not stall for every dependency. For these, the program must put other instructions
// or s_nop between the two. The rules are those that LLVM's GCNHazardRecognizer applies to gfx942
// and gfx950, and each is one row of the table below.
#include <fmt/format.h>

#include "sim/hazards/searches.hpp"
#include "sim/isa/dpp.hpp"
#include "support/text.hpp"

namespace pa::sim {
namespace {

// Which instructions a rule is about.

MatrixUnit unit_of(const Step& step) {
  return step.in.opcode != nullptr ? step.in.opcode->semantics.unit : MatrixUnit::none;
}

template <Trait Wanted>
bool with(const Step& step) {
  return step.has(Wanted);
}

template <MatrixUnit Unit>
bool on(const Step& step) {
  return unit_of(step) == Unit;
}

bool salu(const Step& step) { return is_scalar_arithmetic(step.in); }
bool valu(const Step& step) { return is_vector_alu(step.in); }
bool vmem(const Step& step) { return enters(step.in, Queue::vector_memory); }
bool mfma(const Step& step) { return step.in.encoding == Encoding::mfma; }
bool dpp(const Step& step) { return step.in.form == Form::dpp; }
bool partial_dpp(const Step& step) { return dpp(step) && dpp_keeps_lanes(step.in); }
bool plain_valu(const Step& step) { return valu(step) && !mfma(step); }
bool plain_valu_or_memory(const Step& step) {
  return plain_valu(step) || vmem(step) || step.in.encoding == Encoding::ds;
}
bool valu_but_dot(const Step& step) { return plain_valu(step) && !step.has(sums_products); }
bool valu_but_transcendental(const Step& step) { return valu(step) && !step.has(transcendental); }

/// A carry-in, or the mask of v_cndmask. LLVM pads before these too, but AMD's manual asks for no
/// wait state there, and hand-written kernels leave it out by the thousand.
bool valu_with_mask(const Step& step) {
  return valu(step) && step.in.opcode != nullptr &&
         step.in.opcode->semantics.sources[2].kind == Type::mask;
}
bool valu_without_mask(const Step& step) { return valu(step) && !valu_with_mask(step); }

bool m0_user(const Step& step) { return step.effects.reads[4].first == code::m0; }
bool div_fmas(const Step& step) { return valu(step) && step.has(reads_vcc); }
bool lane_read(const Step& step) { return step.has(picks_lane) && step.has(writes_sgpr); }

/// SDWA's DST_SEL, or an OP_SEL that moves the result up within its register.
bool partial_write(const Step& step) {
  const Part part = step.in.dst.part;
  if (step.in.form == Form::sdwa) return part != Part::dword;
  return step.in.encoding == Encoding::vop3 && shift_of(part) != 0;
}

/// Of more than 8 bytes. A buffer store with a scalar offset is exempt.
bool wide_store(const Step& step) {
  return vmem(step) && step.effects.reads[1].count > 2 && !step.effects.reads[3];
}

// Which of their registers.

using Operands = std::array<Registers, 5>;

Operands reads(const Effects& effects) { return effects.reads; }
Operands writes(const Effects& effects) {
  return {effects.writes[0], effects.writes[1], effects.writes[2]};
}
Operands first_two_sources(const Effects& effects) { return {effects.reads[0], effects.reads[1]}; }
Operands exec(const Effects& /*effects*/) { return {{{code::exec, 2}}}; }
Operands sources_and_result(const Effects& effects) {
  return {effects.reads[0], effects.reads[1], effects.reads[2], effects.writes[0]};
}

template <int N>
Operands source(const Effects& effects) {
  return {effects.reads[N]};
}

/// VCC or M0, where no operand names it.
constexpr auto implied = source<4>;

template <bool Vector, Operands (*Of)(const Effects&)>
Operands only(const Effects& effects) {
  Operands operands = Of(effects);
  for (Registers& each : operands) {
    if (each.is_vector() != Vector) each = {};
  }
  return operands;
}

constexpr auto scalar_writes = only<false, writes>;
constexpr auto vector_writes = only<true, writes>;

// How many wait states lie between them.

struct Pairing {
  const Step& first;
  const Step& second;
  bool is_gfx950;

  /// Of the first, which is a matrix instruction.
  int passes() const {
    const int passes = first.in.opcode->semantics.passes;
    const bool has_8_bit_factor =
        first.effects.reads[0].count == 8 || first.effects.reads[1].count == 8;
    if (first.has(any_format) && !has_8_bit_factor) return passes / 2;
    return unit_of(first) == MatrixUnit::wide && passes == 8 && is_gfx950 ? 16 : passes;
  }
};

template <int States>
int states(const Pairing& /*pair*/) {
  return States;
}

/// Until a matrix instruction's result can be read as a factor or by the vector ALU, or
/// overwritten.
int result_latency(const Pairing& pair) {
  const int passes = pair.passes();
  if (unit_of(pair.first) == MatrixUnit::single) return passes + 2;
  if (unit_of(pair.first) == MatrixUnit::wide) return passes == 4 ? 6 : passes + 3;
  return passes + (pair.is_gfx950 && passes > 2 ? 4 : 3);
}

int read_latency(const Pairing& pair) {
  if (unit_of(pair.first) != MatrixUnit::wide || valu(pair.second)) return result_latency(pair);
  return pair.passes() == 4 ? 9 : 18;
}

int overwrite_latency(const Pairing& pair) {
  const int latency = result_latency(pair);
  return unit_of(pair.first) == MatrixUnit::wide ? std::min(latency, 11) : latency;
}

/// A chain of sums in the very same registers is forwarded, but for the shortest instructions.
int sum_latency(const Pairing& pair) {
  using enum MatrixUnit;
  const int passes = pair.passes();
  const MatrixUnit first = unit_of(pair.first);
  const MatrixUnit second = unit_of(pair.second);
  if (pair.first.effects.writes[0] == pair.second.effects.reads[2]) {
    if (first == wide) return passes == 4 && pair.first.in.opcode == pair.second.in.opcode ? 4 : 0;
    return passes == 2 ? 2 : 0;
  }
  if (first == narrow) return passes + (pair.is_gfx950 && (second == narrow || passes > 2) ? 2 : 1);
  if (second == narrow) return 0;
  return first == wide && passes > 4 ? passes + 1 : passes;
}

int sum_read_time(const Pairing& pair) { return pair.passes() - 1; }

/// A chain of one dot product is forwarded through its sum.
int dot_latency(const Pairing& pair) {
  const bool is_factor =
      overlap(first_two_sources(pair.second.effects), pair.first.effects.writes[0]).count > 0;
  return pair.first.in.opcode == pair.second.in.opcode && !is_factor ? 0 : 3;
}

struct Role {
  bool (*is_played_by)(const Step&);
  Operands (*operands)(const Effects&);

  Registers part_of(const Step& step, Registers registers) const {
    return is_played_by(step) ? overlap(operands(step.effects), registers) : Registers{};
  }
};

struct Rule {
  const char* kind;
  Role first;
  Role second;
  int (*needed)(const Pairing&);
  int most;  ///< That `needed` can be.
};

template <int States>
constexpr Rule fixed(const char* kind, Role first, Role second) {
  return {kind, first, second, states<States>, States};
}

// clang-format off
constexpr Rule rules[] = {
    fixed<5>("scalar-result",  {valu, scalar_writes},          {vmem, reads}),
    fixed<2>("scalar-result",  {valu, scalar_writes},          {valu_with_mask, first_two_sources}),
    fixed<2>("scalar-result",  {valu, scalar_writes},          {valu_without_mask, reads}),
    fixed<4>("scalar-result",  {valu, scalar_writes},          {div_fmas, implied}),
    fixed<4>("scalar-result",  {valu, scalar_writes},          {with<picks_lane>, source<1>}),
    fixed<5>("exec-result",    {valu, scalar_writes},          {dpp, exec}),
    fixed<4>("exec-result",    {valu, scalar_writes},          {with<picks_lane>, exec}),
    fixed<4>("exec-result",    {valu, scalar_writes},          {mfma, exec}),
    fixed<4>("exec-result",    {valu, scalar_writes},          {with<crosses_rows>, exec}),
    fixed<1>("m0-result",      {salu, writes},                 {m0_user, implied}),
    fixed<2>("cross-lane",     {valu, vector_writes},          {dpp, reads}),
    fixed<2>("cross-lane",     {valu, vector_writes},          {partial_dpp, writes}),
    fixed<2>("cross-lane",     {valu, vector_writes},          {with<crosses_rows>, reads}),
    fixed<1>("cross-lane",     {valu, vector_writes},          {lane_read, source<0>}),
    fixed<1>("transcendental", {with<transcendental>, writes}, {valu_but_transcendental, reads}),
    fixed<1>("partial-write",  {partial_write, vector_writes}, {valu, sources_and_result}),
    fixed<2>("store-data",     {wide_store, source<1>},        {valu, writes}),
    fixed<2>("matrix-input",   {valu_but_dot, vector_writes},  {mfma, reads}),
    {"dot-result",    {with<sums_products>, writes},       {plain_valu_or_memory, sources_and_result}, dot_latency,       3},
    {"matrix-result", {mfma, writes},                      {mfma, first_two_sources},                  result_latency,    20},
    {"matrix-result", {mfma, writes},                      {mfma, source<2>},                          sum_latency,       18},
    {"matrix-result", {mfma, writes},                      {plain_valu_or_memory, reads},              read_latency,      20},
    {"matrix-result", {mfma, writes},                      {plain_valu_or_memory, writes},             overwrite_latency, 20},
    {"matrix-input",  {on<MatrixUnit::narrow>, source<2>}, {plain_valu_or_memory, writes},             sum_read_time,     15},
};
// clang-format on

/// Each instruction is one, and `s_nop N` is N more.
int wait_states_in(const Instruction& in) {
  const bool is_nop = in.encoding == Encoding::sopp && in.number == 0;
  return 1 + (is_nop ? static_cast<int>(field(in.bits, 3, 0)) : 0);
}

void follow_operand(Flow& flow, const Rule& rule, const Step& first, Registers operand,
                    std::vector<Hazard>& found) {
  flow.walk(first, [&](const Arrival& arrival) -> std::optional<int> {
    const Step& step = arrival.step;
    if (const Registers shared = rule.second.part_of(step, operand)) {
      const int needed = rule.needed({first, step, flow.target() == Target::gfx950});
      if (arrival.count < needed) {
        found.push_back(make_hazard(
            rule.kind, first, arrival,
            fmt::format("needs {} for {} after", count_of(needed, "wait state"), name_of(shared)),
            fmt::format(", and has {}", arrival.count)));
      }
    }
    // From a later instruction in the same role, the rule counts anew.
    const int passed = arrival.count + wait_states_in(step.in);
    if (passed >= rule.most || rule.first.part_of(step, operand)) return std::nullopt;
    return passed;
  });
}

}  // namespace

void find_short_wait_states(Flow& flow, std::vector<Hazard>& found) {
  for (const Step& step : flow.steps()) {
    for (const Rule& rule : rules) {
      if (!rule.first.is_played_by(step)) continue;
      for (const Registers operand : rule.first.operands(step.effects)) {
        if (operand) follow_operand(flow, rule, step, operand, found);
      }
    }
  }
}

}  // namespace pa::sim
