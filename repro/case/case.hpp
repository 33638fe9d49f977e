// What to run. Each member is one row of the table in fields.cpp, which documents it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pa {

/// `automatic` and `fp8` are requests: the kernel and its target decide what they stand for.
enum class DType { automatic, bf16, fp16, fp32, int8, fp8, fp8_e4m3, fp8_e4m3fnuz, fp8_e5m2 };
enum class KvScale { automatic, token, tensor, page };
enum class KvLayout { automatic, aiter, plain, interleaved, head_major, vllm_v0 };
enum class Causal { automatic, yes, no };
enum class Pattern { probes, uniform, normal, first, last, mask_edges, halves };
enum class Poison { k_tail, v_tail, scale_tail, page0, unused_pages, registers, scratch };
enum class Placement { guard_end, guard_start, plain, torch };
enum class CheckLevel { off, sample, full };
enum class SimCheck { lds_races, lds_range, barriers, read_only };

/// The size of one element of a type that is not `automatic`.
constexpr int64_t bytes_in(DType type) {
  if (type == DType::bf16 || type == DType::fp16) return 2;
  return type == DType::fp32 ? 4 : 1;
}

struct SeqLen {
  int64_t q = 0;
  int64_t kv = 0;  ///< Query tokens included.
  bool operator==(const SeqLen&) const = default;
};

/// A batch of equal sequences.
struct Shape {
  int64_t bs = 0;
  int64_t ctx = 0;
  int64_t qlen = 0;
  bool operator==(const Shape&) const = default;
};

struct PageIds {
  enum class Mode { random, sequential, edges, listed };
  Mode mode = Mode::random;
  std::vector<int64_t> ids;
  bool operator==(const PageIds&) const = default;
};

struct DeviceChoice {
  enum class Kind { automatic, hip, cuda, sim, host };
  Kind kind = Kind::automatic;
  std::optional<int> index;
  bool operator==(const DeviceChoice&) const = default;
};

struct Case {
  int64_t bs = 128;
  int64_t ctx = 6724;
  int64_t qlen = 3;
  DType kv_dtype = DType::fp8;
  int64_t n_repeat = 5;
  int64_t num_blocks = 8192;

  DType dtype = DType::bf16;
  int64_t num_q_heads = 8;
  int64_t num_kv_heads = 1;
  int64_t head_size = 128;
  int64_t block_size = 16;
  std::vector<SeqLen> seq_lens;
  int64_t pad_bs = 0;

  KvScale kv_scale = KvScale::automatic;
  KvLayout kv_layout = KvLayout::automatic;
  int64_t q_stride = 0;

  Causal causal = Causal::automatic;
  std::vector<int64_t> non_causal_seqs;
  int64_t window = 0;
  double soft_cap = 0;
  bool alibi = false;
  bool sinks = false;
  int64_t kv_splits = 1;

  PageIds page_ids;
  int64_t table_width = 0;
  int64_t table_pad = 0;
  bool straddle = false;
  std::vector<Poison> poison;

  std::vector<Shape> replay;
  int64_t decode_steps = 0;
  bool same_inputs = false;

  Pattern inputs = Pattern::probes;
  int64_t seed = 0;
  std::string load;
  std::string dump;

  std::string kernel = "builtin:paged-attention";
  std::string aiter;
  std::string git;
  std::string path;
  std::string rev;
  int64_t high_precision = 0;
  std::string abi;
  std::string symbol;
  std::string arch;

  DeviceChoice device;
  Placement placement = Placement::guard_end;
  std::vector<std::string> guard;
  int64_t slack = 0;
  std::optional<double> timeout;
  std::vector<SimCheck> sim_checks;
  int64_t trace = 0;

  CheckLevel check = CheckLevel::sample;
  std::optional<double> atol;
  std::optional<double> rtol;

  bool operator==(const Case&) const = default;

  int64_t gqa() const { return num_q_heads / num_kv_heads; }
  int64_t calls() const;
  /// The sequences of call number `call`, padding included.
  std::vector<SeqLen> batch(int64_t call) const;
  /// Each field's largest value in any sequence of any call.
  Shape largest_shape() const;
  bool poisons(Poison what) const;
};

/// Throws UsageError, naming the flags, when the fields contradict each other.
void validate(const Case& c);

/// The names that every kernel's tensors go by, as `--guard` takes them.
const std::vector<std::string>& tensor_names();

}  // namespace pa
