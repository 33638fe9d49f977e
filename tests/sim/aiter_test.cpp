// The checks on AITER's hand-written kernels. Whether their output is right is pa-repro's to test.
#include "tests/common/aiter.hpp"

#include <map>
#include <random>

#include "repro/device/sim_module.hpp"
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

using ChecksOnAiter = WithAiter;

/// One sequence of one KV head. The buffers are ample, and hold numbers that are finite in every
/// format.
Outcome run_with_checks(const std::string& file, const std::string& path) {
  const auto named = [&](const char* part) { return path.find(part) != std::string::npos; };
  const uint32_t gqa = named("gqa16") ? 16 : named("gqa10") ? 10 : 8;
  const uint32_t page_bytes = (named("gqa10") ? 1024 : 16) * 128 * (named("noquant") ? 2 : 1);
  constexpr uint32_t qlen = 2;
  std::map<std::string, uint64_t> values{
      {"sclg", 0x3e000000}, {"mblk", 64},        {"batch", 1},      {"Qs", gqa * 256},
      {"Bs", page_bytes},   {"KVs", page_bytes}, {"mtp", qlen - 1}, {"GQA", gqa}};
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): the same data each time.
  const Words data = each([&](int) { return (random() & 0x8f8f8f8f) | 0x30303030; }, 1 << 16);
  std::map<std::string, Words> tensors{
      {"O", data},
      {"Q", data},
      {"K", data},
      {"V", data},
      {"KQ", each([](int i) { return 0x3c000000 + i * 999; }, 2048)},
      {"VQ", each([](int i) { return 0x3c000000 + i * 777; }, 2048)},
      {"BT", each([](int i) { return i; })},
      {"CL", {600}},
      {"QTP", {0, qlen}}};
  std::vector<sim::Region> memory;
  for (auto& [name, words] : tensors) {
    values[name] = SimModule::first_free_address + memory.size() * 8 * GiB;
    memory.push_back({name, values[name], std::as_writable_bytes(std::span(words)), name != "O"});
  }

  const KernelInfo kernel = read_amd_code_object(bytes_of(file)).kernels.at(0);
  Bytes arguments(kernel.argument_bytes);
  for (const KernelArgument& argument : kernel.arguments) {
    std::memcpy(&arguments[argument.offset], &values[argument.name], std::min(argument.size, 8U));
  }
  return {SimModule(bytes_of(file))
              .launch(kernel.symbol, {.block = {256, 1, 1}, .arguments = arguments}, memory,
                      {.checks = {true, true, true, true}})};
}

TEST_F(ChecksOnAiter, NoneFiresOnAKernelThatNeedsNoWorkList) {
  int kernels = 0;
  for (const std::string& path : aiter_binaries(aiter_head)) {
    if (path.find("_ps") != std::string::npos) continue;
    EXPECT_EQ(run_with_checks(aiter_file(aiter_head, path), path).report(), "finished") << path;
    ++kernels;
  }
  EXPECT_EQ(kernels, 76);
}

}  // namespace
}  // namespace pa::test
