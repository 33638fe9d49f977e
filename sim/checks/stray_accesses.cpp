// Lets a kernel run on through its memory faults, to see how far they go.
#include "sim/checks/observers.hpp"

namespace pa::sim {
namespace {

class StrayMeter : public Observer {
 public:
  explicit StrayMeter(Hull watched) : watched_(watched) {}

 private:
  void workgroup_starts(Waves /*waves*/) override { touched_ = {}; }

  bool forgives(u64 address) override {
    const Hull byte{address, address + 1};
    if (watched_.meets(byte)) touched_.add(byte);
    return true;
  }

  void report(Observed& observed) override { observed.strays = touched_; }

  Hull watched_;
  Hull touched_;
};

}  // namespace

std::unique_ptr<Observer> make_stray_meter(Hull watched) {
  return std::make_unique<StrayMeter>(watched);
}

}  // namespace pa::sim
