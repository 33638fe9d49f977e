#include "sim/hazards/searches.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace pa::sim {
namespace {

Hazard::Site site_of(const Instruction& in) { return {in.pc, in.opcode->mnemonic, in.bits}; }

}  // namespace

Hazard make_hazard(std::string kind, const Step& producer, const Arrival& user,
                   std::string_view relation, std::string_view ending) {
  return {.kind = std::move(kind),
          .producer = site_of(producer.in),
          .user = site_of(user.step.in),
          .distance = user.distance,
          .text = fmt::format("{} {} {} at {:#x}{}", name_of(user.step.in), relation,
                              name_of(producer.in), producer.in.pc, ending)};
}

Hazards find_hazards(const Program& program) {
  Flow flow(program.decoded());
  Hazards hazards;
  std::vector<Hazard>& found = hazards.found;
  find_missing_waits(flow, found);
  find_short_wait_states(flow, found);

  // Several paths can join the same two instructions. The shortest stands for them.
  const auto pair_of = [](const Hazard& it) {
    return std::tie(it.user.pc, it.producer.pc, it.kind);
  };
  std::ranges::sort(found, {}, [&](const Hazard& it) {
    return std::tuple_cat(pair_of(it), std::tie(it.distance, it.text));
  });
  found.erase(std::ranges::unique(found, {}, pair_of).begin(), found.end());

  hazards.passed_over = std::ranges::count_if(
      flow.steps(), [](const Step& step) { return !has_known_effects(step.in); });
  return hazards;
}

}  // namespace pa::sim
