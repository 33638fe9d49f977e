#include "sweep/audit/calibration.hpp"

#include "repro/case/fields.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa::sweep::audit {
namespace {

class Calibrator {
 public:
  Calibrator(const CaseSpace& space, const std::function<bool(const Case&)>& passes)
      : space_(space), passes_(passes), pins_(space.pins()) {}

  Calibration run() {
    const KernelLimits& limits = space_.kernel().limits();
    const bool has_types =
        limits.are_types_known || (space_.is_pinned("dtype") && space_.is_pinned("kv-dtype"));
    const Case first = trial_at(space_.qlens().front());
    const Case c = has_types ? first : with_types_that_pass(first);
    if (!limits.are_types_known) pin(c, {"dtype", "kv-dtype"});
    if (!limits.are_known) pin(c, {"block-size"});
    if (!limits.is_mask_known && space_.qlens().size() > 1) find_mask(c);
    if (assumed_.empty()) return {pins_};
    return {pins_,
            fmt::format("its symbol does not say what it takes, so the audit assumed {}, from {}",
                        join(assumed_, " "),
                        has_tried_others_ ? "what passes a plain case"
                                          : "the file's name or the family's usual values")};
  }

 private:
  /// With no guard, so that a stray read cannot pass for a wrong guess.
  Case trial_at(int64_t qlen) const {
    Case c = space_.plain({{qlen, 64 + qlen}});
    c.guard = {"none"};
    return space_.admit(c).value_or(space_.example(qlen));
  }

  bool works(const Case& wanted) const {
    const std::optional<Case> c = space_.admit(wanted);
    return c && *c == wanted && passes_(*c);
  }

  Case with_types_that_pass(Case c) {
    if (works(c)) return c;
    has_tried_others_ = true;
    const Supports& supports = space_.kernel().supports();
    for (const DType type : *supports.dtypes) {
      for (const DType kv_type : *supports.kv_dtypes) {
        c.dtype = type;
        c.kv_dtype = kv_type == DType::automatic ? type : kv_type;
        if (works(c)) return c;
      }
    }
    throw ToolError(
        "its symbol does not say which types it takes, and none passes a plain case; give --dtype "
        "and --kv-dtype");
  }

  void find_mask(const Case& typed) {
    if (space_.is_pinned("causal") || space_.kernel().supports().causal->size() == 1) return;
    has_tried_others_ = true;
    Case c = trial_at(space_.qlens()[1]);
    c.dtype = typed.dtype;
    c.kv_dtype = typed.kv_dtype;
    for (const Causal mask : *space_.kernel().supports().causal) {
      c.causal = mask;
      if (works(c)) return pin(c, {"causal"});
    }
    // With neither it may take only one token. Where its limits say otherwise, that is a fault.
    pin(typed, {space_.kernel().limits().are_known ? "causal" : "qlen"});
  }

  void pin(const Case& c, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (space_.is_pinned(name)) continue;
      field(name).set(pins_, field(name).get(c));
      assumed_.push_back(fmt::format("--{} {}", name, field(name).get(c)));
    }
  }

  const CaseSpace& space_;
  const std::function<bool(const Case&)>& passes_;
  Case pins_;
  std::vector<std::string> assumed_;
  bool has_tried_others_ = false;
};

}  // namespace

Calibration calibrate(const CaseSpace& space, const std::function<bool(const Case&)>& passes) {
  if (!space.kernel().description().is_built_in) return {space.pins()};
  return Calibrator(space, passes).run();
}

}  // namespace pa::sweep::audit
