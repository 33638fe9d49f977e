// Assembles a few lines with llvm-mc and runs them as a kernel.
#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "sim/sim.hpp"

namespace pa::test {

using Words = std::vector<uint32_t>;

/// When `code` starts, s2 is the workgroup's number, s[4:5] the address of `in`, s[6:7] that of
/// `out`, and v0 the thread's id. Its first instruction is at pc 0x10c. If it runs to its end, each
/// thread stores v1 in `out`, which has one word for each.
struct Kernel {
  std::string code;
  Words in;
  sim::Target target = sim::Target::gfx950;
  uint32_t threads = 64;
  uint32_t workgroups = 1;
  uint32_t lds = 0;
  uint32_t scratch = 0;
  bool flushes_denormals = false;
  sim::Options options;
};

constexpr uint64_t in_address = 2 * sim::first_free_address;
constexpr uint64_t out_address = 3 * sim::first_free_address;

struct Outcome {
  sim::Result result;
  Words in;
  Words out;

  /// The stop on one line, or "finished".
  std::string report() const;
};

/// Runs `kernel` with `machine_code` in place of its text, prologue and epilogue.
Outcome run_bytes(const Kernel& kernel, ByteView machine_code);

sim::Image image_of(const Kernel& kernel, ByteView machine_code);

const char* name_of(sim::Target target);

/// Sets PA_SIM_ISA for a scope.
class HostIsaLimit {
 public:
  explicit HostIsaLimit(const char* limit);
  HostIsaLimit(const HostIsaLimit&) = delete;
  HostIsaLimit& operator=(const HostIsaLimit&) = delete;
  ~HostIsaLimit();

 private:
  std::string before_;
};

/// A fixture whose tests show as skipped without LLVM's tools.
class WithLlvm : public testing::Test {
 protected:
  void SetUp() override;

  /// The object file for `text`, and the machine code in it.
  static std::string assemble_object(const std::string& text, sim::Target target);
  static std::string assemble(const std::string& text, sim::Target target = sim::Target::gfx950);

  /// Also expects the same outcome from each host instruction set.
  static Outcome run(const Kernel& kernel);
  /// `out` of a kernel that must finish.
  static Words lanes(const Kernel& kernel);
  static Words lanes(const char* code) { return lanes(Kernel{code}); }
  static std::string report(const Kernel& kernel) { return run(kernel).report(); }
  static std::string report(const char* code) { return report(Kernel{code}); }
};

/// `value(i)` for each i below `count`.
template <class Value>
Words each(Value value, uint32_t count = 64) {
  Words words;
  for (uint32_t i = 0; i < count; ++i) words.push_back(static_cast<uint32_t>(value(i)));
  return words;
}

}  // namespace pa::test
