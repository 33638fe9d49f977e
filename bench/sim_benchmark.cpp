// The simulator's yardstick: one call of AITER's fp8 multi-token kernel for gfx950, on one thread.
//
//   sim_benchmark AITER_GIT                     the yardstick, then ten times its batch and context
//   sim_benchmark AITER_GIT BS CTX [SCHEDULE]   one case
//
// Times drift between machines and runs, so each is also given as a multiple of the floor: the time
// that this core needs for the kernel's multiply-adds alone.
#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <numbers>
#include <numeric>
#include <random>

#include <sys/resource.h>

#include "repro/case/spelling.hpp"
#include "repro/device/sim_module.hpp"
#include "sim/core/host_cpu.hpp"
#include "support/minifloat.hpp"
#include "support/process.hpp"

namespace pa {
namespace {

constexpr const char* binary =
    "e4048607a5:hsa/gfx950/pa/pa_bf16_pertokenFp8_gqa8_1tg_4w_mtp_msk1.co";
constexpr uint32_t qlen = 3;
constexpr uint32_t heads = 8;  ///< Of queries. There is one KV head.
constexpr uint32_t head_size = 128;
constexpr uint32_t page_size = 16;
constexpr uint32_t page_bytes = page_size * head_size;
constexpr uint32_t padded_rows = 32;  ///< The kernel's tiles hold four tokens of eight heads.
constexpr int repeats = 5;

template <class Work>
double least_cpu_seconds(Work work) {
  double least = HUGE_VAL;
  for (int i = 0; i < repeats; ++i) {
    const std::clock_t start = std::clock();
    work();
    least = std::min(least, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return least;
}

/// Enough independent chains of vectors to keep every multiply-add unit busy.
template <int Width>
float multiply_add(uint64_t count, float factor) {
  using Vector = typename sim::VectorOf<float, Width>::Type;
  constexpr int chains = 12;
  Vector sums[chains];
  for (int i = 0; i < chains; ++i) sums[i] = Vector{} + static_cast<float>(i);
  for (uint64_t done = 0; done < count; done += chains * Width) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  float total = 0;
  for (const Vector& sum : sums) total += sum[0];
  return total;
}

double floor_seconds(uint64_t multiply_adds) {
  const auto loop =
      sim::tuned<multiply_add<4>, multiply_add<8>, multiply_add<16>>[sim::choose_host_isa()];
  volatile float opaque = 0.5F;
  return least_cpu_seconds([&] { opaque = std::min(0.5F, loop(multiply_adds, opaque)); });
}

class TimedCall {
 public:
  TimedCall(uint32_t batch, uint32_t context)
      : batch_(batch), context_(context), pages_each_(ceil_div(context, page_size)) {
    const size_t pages = size_t{batch} * pages_each_;
    std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): the same work each time.
    const auto uniform = [&] { return std::uniform_real_distribution<float>(-1, 1)(random); };
    const auto fill = [](auto& tensor, size_t size, auto next) {
      tensor.resize(size);
      std::ranges::generate(tensor, next);
    };
    const auto fp8 = [&] { return static_cast<uint8_t>(Fp8E4M3::encode(448 * uniform())); };
    fill(k_, pages * page_bytes, fp8);
    fill(v_, pages * page_bytes, fp8);
    fill(q_, size_t{batch} * qlen * heads * head_size,
         [&] { return static_cast<uint16_t>(Bf16::encode(uniform())); });
    fill(first_rows_, batch + 1, [row = 0U]() mutable { return qlen * row++; });
    fill(table_, pages, [page = 0U]() mutable { return page++; });
    std::ranges::shuffle(table_, random);
    scales_.assign(pages * page_size, 1.0F / 448);
    lengths_.assign(batch, context);
    out_.resize(q_.size());
  }

  sim::Result run(const SimModule& module, const KernelInfo& kernel, sim::Schedule schedule) {
    std::map<std::string, uint64_t> values{
        {"sclg",
         std::bit_cast<uint32_t>(std::numbers::log2e_v<float> / std::sqrt(float{head_size}))},
        {"mblk", pages_each_},
        {"batch", 1},
        {"Qs", heads * head_size * 2},
        {"Bs", page_bytes},
        {"KVs", page_bytes},
        {"mtp", qlen - 1},
        {"GQA", heads}};
    std::vector<sim::Region> memory;
    const auto place = [&](const char* name, auto& tensor) {
      values[name] = SimModule::first_free_address + memory.size() * 64 * GiB;
      memory.push_back({name, values[name], std::as_writable_bytes(std::span(tensor))});
    };
    place("O", out_);
    place("Q", q_);
    place("K", k_);
    place("V", v_);
    place("KQ", scales_);
    place("VQ", scales_);
    place("BT", table_);
    place("CL", lengths_);
    place("QTP", first_rows_);

    Bytes arguments(kernel.argument_bytes);
    for (const KernelArgument& argument : kernel.arguments) {
      std::memcpy(&arguments[argument.offset], &values[argument.name], std::min(argument.size, 8U));
    }
    return module.launch(kernel.symbol,
                         {.grid = {1, batch_, 1}, .block = {256, 1, 1}, .arguments = arguments},
                         memory, {.schedule = schedule, .threads = 1});
  }

  /// The relative error of the output's last row, which sees the whole context.
  double error() const {
    const size_t row = q_.size() - head_size;
    std::vector<double> sums(head_size);
    double total = 0;
    for (uint32_t token = 0; token < context_; ++token) {
      const size_t page =
          size_t{table_[(batch_ - 1) * pages_each_ + token / page_size]} * page_bytes;
      const uint32_t slot = token % page_size;
      double score = 0;
      for (uint32_t d = 0; d < head_size; ++d) {
        score += Bf16::decode(q_[row + d]) *
                 Fp8E4M3::decode(k_[page + d / 16 * 256 + slot * 16 + d % 16]);
      }
      const double weight = std::exp(score * scales_[0] / std::sqrt(head_size));
      total += weight;
      for (uint32_t d = 0; d < head_size; ++d) {
        sums[d] += weight * scales_[0] * Fp8E4M3::decode(v_[page + d * 16 + slot]);
      }
    }
    double difference = 0;
    double norm = 0;
    for (uint32_t d = 0; d < head_size; ++d) {
      difference += std::pow(Bf16::decode(out_[row + d]) - sums[d] / total, 2);
      norm += std::pow(sums[d] / total, 2);
    }
    return std::sqrt(difference / norm);
  }

 private:
  uint32_t batch_;
  uint32_t context_;
  uint32_t pages_each_;
  std::vector<uint8_t> k_, v_;
  std::vector<uint16_t> q_, out_;
  std::vector<float> scales_;
  std::vector<uint32_t> table_, lengths_, first_rows_;
};

std::string output_of(const std::vector<std::string>& command) {
  const ProcessResult result = run_process(command);
  if (result.exit_code != 0) throw ToolError("{} failed: {}", command[0], result.err);
  return result.out;
}

void measure(const std::string& aiter, uint32_t batch, uint32_t context, sim::Schedule schedule) {
  const std::string file = output_of({"git", "-C", aiter, "cat-file", "blob", binary});
  const KernelInfo kernel = read_amd_code_object(bytes_of(file)).kernels.at(0);
  TimedCall call(batch, context);
  sim::Result result;
  const double seconds =
      least_cpu_seconds([&] { result = call.run(SimModule(bytes_of(file)), kernel, schedule); });
  if (result.stop)
    throw ToolError("stopped at {}: {}", result.stop->instruction, result.stop->detail);
  constexpr double fp8_tolerance = 6e-2;
  if (!(call.error() < fp8_tolerance)) throw ToolError("the output is off by {}", call.error());

  const double floor = floor_seconds(uint64_t{2} * batch * context * padded_rows * head_size);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:>5} {:>6} {:>13} {:>8.3f} {:>8.4f} {:>8.1f} {:>9}\n", batch, context,
             result.instructions, seconds, floor, seconds / floor, usage.ru_maxrss / 1024);
}

void run_benchmark(const std::vector<std::string>& args) {
  if (args.size() == 4 || args.size() == 5) {
    const auto schedule =
        args.size() == 5 ? parse_enum<sim::Schedule>(args[4]) : sim::Schedule::apart;
    return measure(args[1], std::stoi(args[2]), std::stoi(args[3]), schedule);
  }
  if (args.size() != 2) throw UsageError("usage: sim_benchmark AITER_GIT [BS CTX [SCHEDULE]]");
  fmt::print("   bs    ctx  instructions    CPU s  floor s  x floor  peak MiB\n");
  // A process each, so that the peak memory is the case's own.
  for (const auto& [batch, context] :
       {std::pair("128", "1024"), {"1280", "1024"}, {"128", "10240"}}) {
    fmt::print("{}", output_of({args[0], args[1], batch, context}));
  }
}

}  // namespace
}  // namespace pa

int main(int argc, char** argv) try {
  pa::run_benchmark({argv, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "sim_benchmark: %s\n", error.what());
  return 1;
}
