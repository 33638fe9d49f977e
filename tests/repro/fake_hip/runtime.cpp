#include "tests/repro/fake_hip/runtime.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include <unistd.h>

namespace pa::fake_hip {
namespace {

[[noreturn]] void abort_from_another_thread(const std::string& line) {
  std::thread([&] {
    std::fprintf(stderr, "%s\n", line.c_str());
    std::abort();
  }).detach();
  for (;;) pause();
}

hipError_t fault_at(uint64_t address) {
  if (runtime().mode == "rocm7") return runtime().sticky = hipErrorIllegalAddress;
  abort_from_another_thread(
      fmt::format("Memory access fault by GPU node-2 (Agent handle: 0x55d0c0de) on address {:#x}. "
                  "Reason: Unknown.",
                  address / page * page));
}

hipError_t play_launch_event(const std::string& event) {
  if (event == "kill") raise(SIGKILL);
  if (event == "segv") raise(SIGSEGV);
  if (event == "exit") _exit(0);
  if (event == "hang") pause();
  if (event == "chatter") std::puts("a kernel's printf");
  if (event == "late-line") {  // With no abort.
    std::fputs(
        ":0:rocdevice.cpp :1: Memory Fault Error [host: a, faulting addr: 0x1000, kernel: k]\n",
        stderr);
  }
  if (event == "refuse") return hipErrorLaunchFailure;
  if (event == "trap") return runtime().sticky = hipErrorLaunchFailure;
  if (event == "reset")
    abort_from_another_thread("HW Exception by GPU node-2 (Agent handle: 0x1) reason :GPU Hang");
  if (event == "resources") {
    abort_from_another_thread(
        "Queue 0x1 aborting with error : HSA_STATUS_ERROR_OUT_OF_RESOURCES Code: 0x1008 Available "
        "Free mem : 0 MB");
  }
  return hipSuccess;
}

hipError_t count_launch(bool overlaps) {
  const Event& event = runtime().event;
  const int launch = runtime().launches++;
  if (event.name == "overlap" && launch >= event.at && overlaps) return fault_at(0);
  return launch == event.at ? play_launch_event(event.name) : hipSuccess;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Event planned_event() {
  const std::string text = environment("FAKE_HIP_EVENT");
  if (text.empty()) return {};
  const size_t sign = text.find('@');
  return {text.substr(0, sign), std::stoi(text.substr(sign + 1))};
}

uint64_t Runtime::take_addresses(uint64_t size) {
  return std::exchange(next_address, next_address + size + page);
}

std::byte* Runtime::find(uint64_t address, uint64_t size) {
  const auto after = memory.upper_bound(address);
  if (after == memory.begin()) return nullptr;
  const auto& [start, block] = *std::prev(after);
  const bool inside = block.accessible && address + size <= start + block.bytes.bytes().size();
  return inside ? block.bytes.bytes().data() + (address - start) : nullptr;
}

Runtime& runtime() {
  static Runtime instance;
  return instance;
}

hipError_t run(const Launch& launch, bool overlaps) {
  if (!launch.function->is_service()) {
    if (const hipError_t result = count_launch(overlaps); result != hipSuccess) return result;
  }
  std::vector<sim::Region> regions;
  for (const auto& [address, block] : runtime().memory) {
    if (block.accessible) regions.push_back({"", address, block.bytes.bytes()});
  }
  sim::Dispatch dispatch = launch.dispatch;
  dispatch.arguments = launch.arguments;
  const auto& [module, symbol] = *launch.function;
  const auto stop = module->launch(symbol, dispatch, regions, {}).stop;
  if (!stop) return hipSuccess;
  return stop->kind == sim::Stop::Kind::memory_fault ? fault_at(stop->address) : hipErrorUnknown;
}

}  // namespace pa::fake_hip
