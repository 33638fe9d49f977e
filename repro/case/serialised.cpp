#include "repro/case/serialised.hpp"

#include "repro/case/fields.hpp"

namespace pa {

Case serialised(Case c, CallRange calls) {
  for (const char* name : {"streams", "sync-every", "graph", "duration", "dump"})
    field(name).reset(c);
  if (c.same_inputs && calls.first > c.first_call) --calls.first;
  c.n_repeat = calls.end - calls.first;
  if (c.decode_steps > 0) return c;
  c.first_call = calls.first;
  if (!c.replay.empty()) c.replay.resize(calls.end);
  return c;
}

Case call_alone(const Case& whole, int64_t call) {
  Case c = serialised(whole, {call, call + 1});
  if (!c.mix && c.replay.empty()) return c;
  const Shape shape = c.shape(call);
  c.mix = false;
  c.replay.clear();
  c.bs = shape.bs;
  c.ctx = shape.ctx;
  c.qlen = shape.qlen;
  std::erase_if(c.non_causal_seqs, [&](int64_t sequence) { return sequence >= shape.bs; });
  return c;
}

}  // namespace pa
