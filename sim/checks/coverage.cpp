// Which instructions ran.
#include <algorithm>

#include "sim/checks/observers.hpp"

namespace pa::sim {
namespace {

class CoverageCounter : public Observer {
  bool watches_instructions() const override { return true; }

  void workgroup_starts(Waves waves) override {
    const Shared& shared = waves.front()->shared;
    code_ = shared.launch.code.instructions.data();
    first_runs_.resize(shared.launch.code.instructions.size(), never_ran);
    workgroup_ = shared.global->workgroup();
  }

  void instruction_starts(const Wave& /*wave*/, const Instruction& in) override {
    u64& first = first_runs_[&in - code_];
    first = std::min(first, workgroup_);
  }

  void report(Result& result) const override {
    if (result.first_runs.empty()) result.first_runs = first_runs_;
    for (size_t i = 0; i < first_runs_.size(); ++i)
      result.first_runs[i] = std::min(result.first_runs[i], first_runs_[i]);
  }

  const Instruction* code_ = nullptr;
  std::vector<u64> first_runs_;
  u64 workgroup_ = 0;
};

}  // namespace

std::unique_ptr<Observer> make_coverage_counter() { return make<CoverageCounter>(); }

}  // namespace pa::sim
