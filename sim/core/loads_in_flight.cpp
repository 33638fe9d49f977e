#include "sim/core/loads_in_flight.hpp"

#include <algorithm>

#include "sim/core/wave.hpp"

namespace pa::sim {

void LoadsInFlight::reset(const Timing& timing) {
  timing_ = timing;
  for (Line& each : lines_) each.size = 0;
  next_due_ = until_waited_for;
}

/// The handler loads into spare registers, and the data waits in the line.
void LoadsInFlight::issue(Wave& wave, const Instruction& in, Handler handler) {
  for (const Queue queue : queues) {
    if (enters(in, queue)) ++line(queue).entered;
  }
  const Queue queue = queue_of(in) == Queue::flat ? Queue::vector_memory : queue_of(in);
  const u64 delay = queue == Queue::lds ? timing_.lds_delay : timing_.memory_delay;
  const Registers registers = delay == 0 ? Registers{} : result_of(in);
  if (!registers) return handler(wave, in);

  Instruction diverted = in;
  diverted.dst.index = reg::loaded;
  diverted.sdst = code::scalar_end;
  handler(wave, diverted);

  Load& load = add(wave, in, queue, delay);
  load.registers = registers;
  if (registers.is_vector()) {
    std::copy_n(&wave.v[reg::loaded], registers.count, load.data.begin());
  } else {
    std::copy_n(&wave.s[code::scalar_end], registers.count, load.data[0].begin());
  }
}

void LoadsInFlight::send_to_lds(Wave& wave, const Instruction& in, const LocalAccess& place,
                                const std::array<Reg, 4>& data) {
  if (timing_.memory_to_lds_delay == 0) return lds::store(wave, place, data.data());
  Load& load = add(wave, in, Queue::vector_memory, timing_.memory_to_lds_delay);
  load.place_in_lds = place;
  load.data = data;
}

LoadsInFlight::Load& LoadsInFlight::add(Wave& wave, const Instruction& in, Queue queue, u64 delay) {
  Line& own = line(queue);
  if (own.size == capacity) land_oldest(wave, queue);
  if (own.size == 0) own.first = 0;  // So the same few places stay in the host's cache.
  own.loads.resize(capacity);
  Load& load = own.at(own.size++);
  load.place_in_lds.reset();
  load.registers = {};
  load.lanes = wave.exec();
  load.in = &in;
  load.ticket = own.entered;
  load.due = now_ + delay;
  next_due_ = std::min(next_due_, load.due);
  return load;
}

void LoadsInFlight::land_oldest(Wave& wave, Queue queue) {
  Line& own = line(queue);
  const Load& load = own.at(0);
  ++own.first;
  --own.size;
  const auto [first, count] = load.registers;
  if (load.place_in_lds) {
    lds::store(wave, *load.place_in_lds, load.data.data());
  } else if (load.registers.is_vector()) {
    for (int i = 0; i < count; ++i)
      copy_lanes(load.lanes, load.data[i], wave.v[first - code::vector + i]);
  } else {
    std::copy_n(load.data[0].begin(), count, &wave.s[first]);
  }
}

/// Only reads of the LDS ever land without a wait.
void LoadsInFlight::land_due_read(Wave& wave) {
  const Line& reads = line(Queue::lds);
  if (reads.size > 0 && reads.at(0).due <= now_) land_oldest(wave, Queue::lds);
  next_due_ = reads.size > 0 ? reads.at(0).due : until_waited_for;
}

void LoadsInFlight::await(Wave& wave, Wait wait) {
  for (const Queue queue : queues) {
    const Line& own = line(queue);
    while (own.size > 0 && wait.covers(queue, own.entered - own.at(0).ticket))
      land_oldest(wave, queue);
  }
}

void LoadsInFlight::land_all(Wave& wave) {
  for (const Queue queue : queues) {
    while (line(queue).size > 0) land_oldest(wave, queue);
  }
}

const Instruction* LoadsInFlight::load_into(Registers registers) const {
  for (const Line& each : lines_) {
    for (size_t i = 0; i < each.size; ++i) {
      if (each.at(i).registers & registers) return each.at(i).in;
    }
  }
  return nullptr;
}

}  // namespace pa::sim
