#include "sweep/triage/controls.hpp"

#include <algorithm>

#include "repro/binary/signature.hpp"
#include "support/demangle.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "sweep/matrix/plan.hpp"
#include "sweep/triage/shrink.hpp"

namespace pa::sweep {
namespace {

bool is_16_bit(DType type) {
  return type == DType::automatic || type == DType::bf16 || type == DType::fp16;
}

class Neighbours {
 public:
  explicit Neighbours(const Case& centre) : centre_(centre) {}

  std::vector<Control> controls;

  /// Passes over what is impossible, out of range or there already.
  void add(const char* evidence_on, const std::function<void(Case&)>& change) {
    Control control{evidence_on == nullptr ? nullptr : &field(evidence_on), "", centre_};
    change(control.c);
    std::vector<std::string> changes;
    try {
      for (const Field& each : fields()) {
        const std::string value = each.get(control.c);
        if (value == each.get(centre_) || !each.applies(control.c)) continue;
        each.set(control.c, value);
        changes.insert(&each == control.field ? changes.begin() : changes.end(),
                       each.name + " " + (value.empty() ? "none" : value));
      }
      validate(control.c);
    } catch (const UsageError&) {
      return;
    }
    control.change = join(changes, ", ");
    if (!changes.empty() && std::ranges::count(controls, control.c, &Control::c) == 0) {
      controls.push_back(std::move(control));
    }
  }

  void add_shapes() {
    // A length of 0 is another kind of case, and not a smaller one.
    for (const int step : {-1, 1}) add("bs", [&](Case& c) { c.bs += step; });
    for (const int step : {-1, 1})
      add("ctx", [&](Case& c) {
        if (c.ctx + step > 0) c.ctx += step;
      });
    add("ctx", [](Case& c) { c.ctx = (c.ctx / c.block_size + 1) * c.block_size; });
    for (const int step : {-1, 1}) {
      add("qlen", [&](Case& c) {
        if (c.qlen + step > 0) c.qlen += step;
        if (c.ctx != 0) c.ctx = std::max(c.ctx, c.qlen);
      });
    }
    const int64_t tokens = centre_.bs * centre_.qlen;
    for (const int step : {-1, 1}) {
      int64_t qlen = centre_.qlen + step;
      while (qlen >= 1 && qlen <= tokens && tokens % qlen != 0) qlen += step;
      if (qlen < 1 || qlen > tokens) continue;
      add(nullptr, [&](Case& c) {
        c.bs = tokens / qlen;
        c.qlen = qlen;
        c.ctx = std::max(c.ctx, qlen);
      });
    }
  }

  void add_sizes_and_types() {
    for (const auto& size : {std::pair("num-q-heads", &Case::num_q_heads),
                             {"head-size", &Case::head_size},
                             {"block-size", &Case::block_size}}) {
      add(size.first, [&](Case& c) { c.*size.second = std::max<int64_t>(c.*size.second / 2, 1); });
      add(size.first, [&](Case& c) { c.*size.second *= 2; });
    }
    add("num-kv-heads", [](Case& c) {
      c.num_kv_heads *= 2;
      c.num_q_heads *= 2;
    });
    add("kv-dtype", [](Case& c) { c.kv_dtype = is_16_bit(c.kv_dtype) ? DType::fp8 : c.dtype; });
    add("dtype", [](Case& c) {
      const DType sibling = c.dtype == DType::bf16 ? DType::fp16 : DType::bf16;
      if (c.kv_dtype == c.dtype) c.kv_dtype = sibling;
      c.dtype = sibling;
    });
    add("seed", [](Case& c) { c.seed ^= 1; });
  }

  void add_placements() {
    for (const Placement placement :
         {Placement::guard_end, Placement::guard_start, Placement::plain, Placement::torch}) {
      if (placement == centre_.placement) continue;
      add("placement", [&](Case& c) {
        c.placement = placement;
        c.guard.clear();
        c.slack = 0;
      });
    }
  }

 private:
  Case centre_;
};

void add_once(std::vector<std::string>& values, std::string value) {
  if (value.empty()) value = "none";
  if (std::ranges::count(values, value) == 0) values.push_back(std::move(value));
}

}  // namespace

std::vector<Control> run_controls(Prober& prober, const Record& smallest) {
  const Case& centre = smallest.c;
  Neighbours neighbours(centre);
  if (centre.load.empty()) {
    if (field("bs").applies(centre)) neighbours.add_shapes();
    neighbours.add_sizes_and_types();
  }
  if (centre.n_repeat > 1) neighbours.add("n-repeat", [](Case& c) { --c.n_repeat; });
  for (const Field* option : options_in(centre)) {
    neighbours.add(option->name.c_str(), [&](Case& c) { option->reset(c); });
  }
  if (smallest.verdict == Verdict::crash) neighbours.add_placements();

  std::vector<Control> controls = std::move(neighbours.controls);
  std::vector<Case> cases(controls.size());
  std::ranges::transform(controls, cases.begin(), &Control::c);
  prober.prefetch(cases);
  for (Control& control : controls) {
    control.result = prober.run(control.c);
    control.same_fault = prober.is_same_fault(control.result);
    // A longer query needed a longer context. That tells of qlen only if the context is not the
    // cure.
    if (control.field == &field("qlen") && control.c.ctx != centre.ctx) {
      Case longer = centre;
      longer.ctx = control.c.ctx;
      if (!prober.still_fails(longer)) control.field = nullptr;
    }
  }
  return controls;
}

std::string other_code_in(const Record& other, const Record& own) {
  if (other.kernel.name.empty()) return "";
  if (other.kernel.name != own.kernel.name) return other.kernel.name;
  // A library has an instance of its template for each type and size.
  const std::string instance = short_name(other.kernel.symbol);
  const std::string own_instance = short_name(own.kernel.symbol);
  return instance != own_instance && base_name(instance) == base_name(own_instance) ? instance : "";
}

std::vector<Influence> influences(const std::vector<Control>& controls, const Record& smallest,
                                  const Case& original) {
  std::vector<Influence> found;
  for (const Field& each : fields()) {
    if (std::ranges::count(controls, &each, &Control::field) == 0) continue;
    Influence influence{&each};
    add_once(influence.fails_at, each.get(smallest.c));
    for (const Control& control : controls) {
      if (control.field != &each) continue;
      const std::string code = other_code_in(control.result.record(), smallest);
      if (!control.same_fault && is_decided(control.result.verdict()) && !code.empty())
        influence.other_code.emplace_back(each.get(control.c), code);
      if (control.same_fault) {
        add_once(influence.fails_at, each.get(control.c));
      } else if (control.result.verdict() == Verdict::ok) {
        add_once(influence.passes_at, each.get(control.c));
      } else if (is_finding(control.result.verdict())) {
        add_once(influence.fails_otherwise_at, each.get(control.c));
      }
    }
    if (!influence.matters() && each.applies(original))
      add_once(influence.fails_at, each.get(original));
    found.push_back(std::move(influence));
  }
  return found;
}

}  // namespace pa::sweep
