#include "sweep/audit/template_instances.hpp"

#include <array>
#include <span>

#include "repro/case/fields.hpp"
#include "support/text.hpp"

namespace pa::sweep::audit {
namespace {

/// A field that kernels are instantiated for, and its values in the builds that people ship.
struct TemplateParameter {
  std::string_view field;
  const char* values;
};

// The values of num-q-heads are for each KV head.
constexpr auto template_parameters = std::to_array<TemplateParameter>({
    {"alibi", "no yes"},
    {"num-q-heads", "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16"},
    {"block-size", "8 16 32 64"},
    {"head-size", "32 64 80 96 112 120 128 192 256"},
    {"dtype", "bf16 fp16 fp32"},
    {"kv-dtype", "auto fp8 fp8_e5m2 int8"},
});

Case with_value(Case c, const TemplateParameter& parameter, const std::string& value) {
  field(parameter.field).set(c, value);
  if (parameter.field == "num-q-heads") c.num_q_heads *= c.num_kv_heads;
  return c;
}

class InstanceSearch {
 public:
  InstanceSearch(const CaseSpace& space, std::set<std::string> wanted)
      : space_(space), wanted_(std::move(wanted)) {}

  std::vector<Case> found;

  /// Each field keeps its value at first, so that a case changes no more than it must.
  void vary(const Case& c, std::span<const TemplateParameter> open) {
    if (wanted_.empty()) return;
    if (open.empty()) return keep_if_wanted(c);
    vary(c, open.subspan(1));
    for (const std::string& value : split(open.front().values, " ")) {
      const Case other = with_value(c, open.front(), value);
      if (other != c) vary(other, open.subspan(1));
    }
  }

 private:
  void keep_if_wanted(const Case& c) {
    const std::optional<Case> admitted = space_.admit(c);
    if (admitted && wanted_.erase(space_.first_symbol(*admitted)) > 0) found.push_back(*admitted);
  }

  const CaseSpace& space_;
  std::set<std::string> wanted_;
};

}  // namespace

std::set<std::string> instances_missed_by(const CaseSpace& space, const std::vector<Case>& cases) {
  std::set<std::string> missed = space.kernel().instances();
  for (const Case& c : cases) {
    if (!missed.empty()) missed.erase(space.first_symbol(c));
  }
  return missed;
}

std::vector<Case> cases_for_instances(const CaseSpace& space, const Case& usual,
                                      std::set<std::string> wanted) {
  InstanceSearch search(space, std::move(wanted));
  search.vary(usual, template_parameters);
  return std::move(search.found);
}

}  // namespace pa::sweep::audit
