// The service kernels against the host, on sim for both chips and on an NVIDIA GPU if there is one.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "repro/attention/inputs.hpp"
#include "repro/attention/page_table.hpp"
#include "repro/case/spelling.hpp"
#include "repro/device/device_tensors.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

/// Not resolved against a kernel, since the bundled one does not take the packed layouts.
Problem problem_in(const std::string& flags) {
  const Case c =
      case_of("--bs 2 --ctx 21 --qlen 1 --num-q-heads 2 --num-blocks 5 --block-size 16 " + flags);
  Problem problem{static_cast<const Workload&>(c)};
  problem.kv_type = element_named(name_of(c.kv_dtype));
  problem.kv_layout = c.kv_layout.value_or(KvLayout::plain);
  if (problem.kv_layout == KvLayout::mla_v4) problem.q_type = problem.kv_type;
  if (size_of(problem.kv_type) == 1 && !is_packed(problem.kv_layout))
    problem.kv_scale = c.kv_scale.value_or(KvScale::token);
  problem.pool = plan_pool(problem, c.page_ids, c.num_blocks, GiB);
  return problem;
}

/// A problem's calls on a device that makes the pool.
struct OnDevice {
  OnDevice(Device& device, ServiceKernels& service, const Problem& problem)
      : inputs(problem, nullptr, PoolMaker::device),
        tensors(device, make_placer(device, {.slack = 24}), inputs.cache(), &service) {}

  Call place(int64_t number) {
    Call call = inputs.outline(number);
    inputs.stock_pool(call, 1);
    inputs.fill(call, 1);
    tensors.place({&call.tensors});
    return call;
  }

  Inputs inputs;
  DeviceTensors tensors;
};

class Service : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (std::string_view(GetParam()) == "cuda") {
      const Record probe = repro("--device cuda --dry-run");
      if (probe.verdict != Verdict::ok) GTEST_SKIP() << probe.reason;
      device_ = open_cuda({});
    } else {
      device_ = open_sim(GetParam());
    }
    service_ = ServiceKernels::load(*device_);
    ASSERT_NE(service_, nullptr);
  }

  /// Every byte of every tensor, Q too, whose probes come from the host's idea of K.
  void expect_the_hosts_bytes(const std::string& flags) {
    const Problem problem = problem_in(flags);
    Inputs on_host(problem, nullptr, PoolMaker::host);
    OnDevice on_device(*device_, *service_, problem);
    for (int64_t number = 0; number < problem.calls(); ++number) {
      Call expected = on_host.outline(number);
      on_host.stock_pool(expected, 1);
      on_host.fill(expected, 1);
      const Call made = on_device.place(number);
      for (const auto& [name, tensor] : made.tensors) {
        const ByteView wanted = expected.tensors.at(name).buffer->bytes();
        Bytes got(wanted.size());
        download(*device_, on_device.tensors.address_of({tensor.buffer}), got);
        ASSERT_EQ(text_of(got), text_of(wanted)) << name << " of call " << number << ": " << flags;
      }
      expect_the_same_values(made, expected, flags);
    }
  }

  /// As the reference reads them, a tail included.
  static void expect_the_same_values(const Call& made, const Call& expected,
                                     const std::string& flags) {
    for (const Side side : {Side::k, Side::v}) {
      std::vector<float> got(side == Side::k ? made.problem.head_size : made.problem.v_size());
      std::vector<float> wanted = got;
      const auto is_same = [](float a, float b) {
        return a == b || (std::isnan(a) && std::isnan(b));
      };
      for (const int64_t token : {0, 20, 31}) {
        made.read_kv(side, made.sequences[1], made.problem.num_kv_heads - 1, token, got);
        expected.read_kv(side, made.sequences[1], made.problem.num_kv_heads - 1, token, wanted);
        ASSERT_TRUE(std::ranges::equal(got, wanted, is_same)) << "token " << token << ": " << flags;
      }
    }
  }

  std::unique_ptr<Device> device_;
  std::unique_ptr<ServiceKernels> service_;
};

TEST_P(Service, MakesTheHostsBytesForEveryTypeAndLayout) {
  for (const std::string type :
       {"bf16", "fp16", "fp32", "int8", "fp8_e4m3", "fp8_e4m3fnuz", "fp8_e5m2"}) {
    for (const char* layout : {"aiter", "plain", "interleaved", "head-major", "vllm-v0"}) {
      for (const char* scale : {"token", "tensor", "page"}) {
        expect_the_hosts_bytes(fmt::format(
            "--num-kv-heads 2 --head-size 32 --kv-dtype {} --kv-layout {} --kv-scale {}", type,
            layout, scale));
        if (size_of(element_named(type)) > 1) break;
      }
    }
  }
}

TEST_P(Service, MakesTheHostsBytesForLatentAndPackedHeads) {
  for (const char* layout : {"plain", "ds32", "mla-v4 --head-size 512"}) {
    for (const char* rest : {"fp8_e4m3", "fp8_e4m3fnuz --inputs normal --poison garbage",
                             "fp8_e5m2 --poison v-tail,page0"}) {
      expect_the_hosts_bytes(
          fmt::format("--mla --num-blocks 2 --kv-layout {} --kv-dtype {}", layout, rest));
    }
  }
}

TEST_P(Service, MakesTheHostsBytesForEveryPatternAndPoison) {
  for (const char* type : {"fp16", "fp32", "int8", "fp8_e4m3 --kv-scale page", "fp8_e4m3fnuz"}) {
    for (const char* rest :
         {"--inputs uniform", "--inputs normal", "--inputs halves", "--poison k-tail,page0",
          "--poison v-tail,scale-tail,unused-pages", "--poison garbage", "--decode-steps 2",
          "--v-head-size 3 --k-stride 400 --v-stride 77 --seed 9"}) {
      expect_the_hosts_bytes(fmt::format("--head-size 21 --kv-dtype {} {}", type, rest));
    }
  }
  expect_the_hosts_bytes("--head-size 8 --kv-dtype int8 --k-scale-stride 19 --v-scale-stride 33");
}

TEST_P(Service, DigestsAreTheHostsAtAnyAlignment) {
  Bytes bytes(5000);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(scramble(i));
  const Block block = device_->allocate({"bytes", bytes.size()});
  device_->upload(block.address, bytes);
  for (const uint64_t offset : {0, 1, 4, 8}) {
    for (const uint64_t size : {1, 8, 13, 2048, 4099}) {
      const Block range{block.address + offset, size};
      EXPECT_EQ(service_->digests({&range, 1})[0], digest_of(slice(bytes, offset, size)));
      EXPECT_NE(digest_of(slice(bytes, offset + 1, size)), digest_of(slice(bytes, offset, size)));
    }
  }
}

TEST_P(Service, FindsTheOneByteThatChanged) {
  OnDevice on_device(*device_, *service_, problem_in("--kv-dtype int8 --page-ids 3,70"));
  const Call call = on_device.place(0);
  DeviceTensors& tensors = on_device.tensors;
  const std::vector<std::pair<const char*, int64_t>> places{
      {"K", 70 * 2048 + 5}, {"V", 4 * 2048 - 1}, {"k_scale", 3 * 64},
      {"Q", 511},           {"Q", 512},          {"O", -1}};
  for (const auto& [name, offset] : places) {
    tensors.start_clobber_check();
    EXPECT_FALSE(tensors.find_clobbered());
    const uint64_t address = tensors.address_of(call.tensors.at(name)) + offset;
    const std::byte was = device_->peek(address, 1)[0];
    device_->fill(address, 1, was ^ std::byte{1});
    EXPECT_EQ(tensors.find_clobbered().value_or(Failure()).address, address) << name << offset;
    device_->fill(address, 1, was);
  }
}

TEST_P(Service, APageThatTheDeviceMadeWronglyIsTheToolsError) {
  OnDevice on_device(*device_, *service_, problem_in("--kv-dtype bf16 --page-ids 3,4"));
  const Call call = on_device.place(0);
  on_device.tensors.confirm_pages(call.sequences[0].pages);
  device_->fill(on_device.tensors.address_of(call.tensors.at("V")) + 4 * 4096, 8, std::byte{0});
  EXPECT_THROW(on_device.tensors.confirm_pages(call.sequences[0].pages), ToolError);
}

INSTANTIATE_TEST_SUITE_P(On, Service, testing::Values("gfx942", "gfx950", "cuda"),
                         [](const auto& device) { return device.param; });

}  // namespace
}  // namespace pa::test
