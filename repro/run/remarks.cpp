#include "repro/run/remarks.hpp"

#include <algorithm>

#include "repro/case/fields.hpp"

namespace pa {
namespace {

void note_idle_flags(const Case& c, Record& record) {
  const auto note = [&](const char* text) { record.notes.emplace_back(text); };
  if (!record.device.is_simulated() &&
      (c.poisons(Poison::registers) || !c.sim_checks.empty() || c.trace > 0)) {
    note("--poison registers, --sim-checks and --trace work only on sim");
  }
  if (!record.device.is_simulated() && c.schedule) note("--schedule works only on sim");
  if (!record.device.is_gpu() && !c.is_serialised()) {
    note("--streams, --sync-every and --graph work only on a GPU, so the calls ran in turn");
  } else if (c.streams > 1 && std::min(c.calls_in_a_window(), c.calls()) == 1) {
    note("with one call at a time, --streams makes nothing overlap");
  }
  const Shape shape = c.largest_shape();
  if (c.inputs == Pattern::probes && c.load.empty() && c.check != CheckLevel::off &&
      std::min<int64_t>(shape.bs * shape.qlen, 8) * c.num_q_heads * c.calls() < 8) {
    note("the case has fewer than 8 rows, too few to try every probe");
  }
  if (c.poisons(Poison::scale_tail) && c.kv_scale != KvScale::token) {
    note("--poison scale-tail changed nothing, since the scales are not per token");
  }
  const bool poisons_tail =
      c.poisons(Poison::k_tail) || c.poisons(Poison::v_tail) || c.poisons(Poison::garbage);
  if (c.block_size == 1 && poisons_tail) note("pages of one token have no tail to poison");
  if (c.persistent && (c.aiter.empty() || !c.path.empty()))
    note("--persistent only chooses among the binaries of --aiter");
  if (c.kv_dtype == DType::int8 && (c.poisons(Poison::k_tail) || c.poisons(Poison::v_tail))) {
    note("int8 has no NaN, so the tails hold -128");
  }
}

}  // namespace

void remark_on(const Case& resolved, Record& record) {
  for (const Field& each : fields()) {
    const bool is_choice = each.name.starts_with("kv-") && each.kind() == Field::Kind::word;
    const std::string value = each.get(resolved);
    if (value == "auto") continue;
    if (is_choice || each.name == "causal" || value != each.get(record.c))
      record.resolved[each.key()] = value;
  }
  note_idle_flags(resolved, record);
}

}  // namespace pa
