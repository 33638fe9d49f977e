// What to run, as it was asked for. Each member is one row of the table in fields.cpp, which
// documents it. A choice that holds nothing is `auto`.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "repro/attention/problem.hpp"
#include "repro/case/choices.hpp"
#include "sim/check.hpp"
#include "sim/schedule.hpp"

namespace pa {

/// By position in the table of fields.
using FieldSet = std::bitset<128>;

struct Case : Workload {
  DType kv_dtype = DType::fp8;
  DType dtype = DType::bf16;
  std::optional<KvScale> kv_scale;
  std::optional<KvLayout> kv_layout;
  std::optional<Causal> causal;

  int64_t num_blocks = 8192;
  PageIds page_ids;
  bool straddle = false;

  int64_t streams = 1;
  int64_t sync_every = 0;  ///< Ask calls_in_a_window().
  bool graph = false;

  std::string load;
  std::string dump;

  std::string kernel = "builtin:paged-attention";
  std::string aiter;
  std::string git;
  std::string path;
  std::string rev;
  int64_t high_precision = 0;
  bool persistent = false;
  std::string abi;
  std::string symbol;
  std::map<std::string, int64_t> constants;
  std::string arch;
  bool fit = false;

  DeviceChoice device;
  Placement placement = Placement::guard_end;
  std::vector<std::string> guard;
  int64_t slack = 0;
  std::optional<double> timeout;
  std::optional<sim::Schedule> schedule;
  std::vector<const sim::Check*> sim_checks;
  int64_t trace = 0;

  /// The fields that were set from text, even to their default. Ask Field::is_given().
  FieldSet given;

  /// That of `--aiter` or of `--git`.
  const std::string& repository() const { return aiter.empty() ? git : aiter; }

  /// A window is the calls that a GPU starts before it is waited for.
  int64_t calls_in_a_window() const {
    if (sync_every > 0) return sync_every;
    return streams > 1 ? 4 * streams : 1;
  }
  /// True when each launch is made alone and waited for.
  bool is_serialised() const { return calls_in_a_window() == 1 && !graph; }
  bool is_stress() const { return mix || duration > 0 || !is_serialised(); }
};

/// Every other field at its default. MLA has sizes of its own.
Case default_case(bool mla);

/// True when each field has the same value in both, whether it was given or not.
bool operator==(const Case& a, const Case& b);

/// Throws UsageError, naming the flags, when the fields contradict each other.
void validate(const Case& c);

}  // namespace pa
