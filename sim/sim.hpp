// Runs gfx942 and gfx950 machine code on the CPU: a loaded kernel and named memory regions in, a
// Stop or nothing out. The simulator plays the chip. It knows nothing of ELF files or attention.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/check.hpp"
#include "sim/hull.hpp"
#include "sim/schedule.hpp"
#include "support/bytes.hpp"

namespace pa::sim {

enum class Target { gfx942, gfx950 };

/// The simulator keeps the addresses below this one for the dispatch packet and the arguments.
constexpr uint64_t first_free_address = 1ULL << 40;

/// Memory that a kernel may touch, exact to the byte. Regions must not overlap.
struct Region {
  std::string name;
  uint64_t address = 0;
  std::span<std::byte> bytes;
  bool read_only = false;  ///< Matters only to read_only_check.
};

/// A code object as a loader lays it out: byte i of `bytes` is the file's virtual address i.
struct Image {
  Target target = Target::gfx950;
  Bytes bytes;
  uint64_t load_address = 0;  ///< Where the kernel sees byte 0, for its constants and globals.
  uint64_t code_begin = 0;    ///< The executable part, as offsets into `bytes`.
  uint64_t code_end = 0;
  /// Parts of it that will not run, and so need no decoding: by the start of each, its end.
  std::map<uint64_t, uint64_t> left_out;
};

/// An image, decoded once.
class Program {
 public:
  explicit Program(Image image);
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  /// Decodes it again, with these in place of Image::left_out. Its globals keep their values.
  void leave_out(std::map<uint64_t, uint64_t> parts);

  /// The names of the instructions in the code that the simulator lacks, sorted, each once.
  std::vector<std::string> missing_instructions() const;

  /// The address of each instruction in order, and last that of the code's end.
  std::vector<uint32_t> addresses() const;

  struct Decoded;
  Decoded& decoded() const { return *decoded_; }

 private:
  std::unique_ptr<Decoded> decoded_;
};

struct Dispatch {
  uint64_t descriptor = 0;                ///< The offset in the image of the kernel's `.kd` symbol.
  std::array<uint32_t, 3> grid{1, 1, 1};  ///< In workgroups.
  std::array<uint32_t, 3> block{1, 1, 1};
  uint32_t dynamic_lds = 0;
  ByteView arguments;  ///< The whole kernarg segment, hidden arguments included.
};

struct Options {
  Schedule schedule = Schedule::apart;
  /// Where workgroups leave different values in the same bytes, whose stay: 0 for the last one's, 1
  /// for the earliest rival's, 2 for the next, and so on.
  int race_outcome = 0;
  int threads = 0;                           ///< 0: one a core. Results never depend on it.
  uint64_t instruction_budget = UINT64_MAX;  ///< Wave instructions for each workgroup.
  std::optional<double> time_limit;  ///< In seconds, apart from those for which the job is stopped.
  std::optional<uint64_t> poison_seed;  ///< Registers and LDS start as random bits, not zeros.
  std::vector<const Check*> checks;
  bool counts_clipped_loads = false;  ///< Fills Result::clipped.
  bool measures_coverage = false;     ///< Fills Result::has_run.

  int trace = 0;  ///< How many of the stopped wave's last instructions to report.
  std::optional<uint64_t> traced_byte;  ///< With `trace`, fills Result::traced_store.
  /// With these, no access is a memory fault: a load outside every region gives zeros, and a store
  /// there is dropped. Fills Result::strays, or ends in Kind::deadline if that would take long.
  std::optional<Hull> watched_strays;
};

/// Why a dispatch did not finish. Of several, it is the first in the lowest-numbered workgroup.
struct Stop {
  enum class Kind {
    // Hardware would stop too.
    memory_fault,
    illegal_instruction,
    trap,
    out_of_budget,
    // Hardware would go on.
    check,

    // The simulator cannot tell.
    unsupported,
    deadline,
  };

  Kind kind = Kind::unsupported;
  const Check* check = nullptr;  ///< The one that found it.

  std::string detail;  ///< One sentence for people; may be empty for a memory fault.
  uint64_t pc = 0;     ///< The address that llvm-objdump prints.
  std::string instruction;
  std::array<uint32_t, 3> workgroup{};
  int wave = 0;
  std::optional<int> lane;  ///< None for a scalar instruction.
  uint64_t address = 0;     ///< For a memory fault: the first byte that lies in no region.
  bool is_write = false;
  std::vector<std::string> trace;  ///< Lines of text: the last instructions, then registers.
};

/// Loads that a buffer descriptor's range check turned into zeros.
struct ClippedLoads {
  std::string region;  ///< Where the descriptor's base address points.
  uint64_t pc = 0;     ///< The lowest of such loads.
  uint64_t count = 0;  ///< One for each lane of each load.
};

/// Two workgroups left different values in the same bytes, and nothing ordered them.
struct StoreRace {
  uint64_t address = 0;
  std::array<uint32_t, 3> earlier_workgroup{};
  // The store that came last.
  uint64_t pc = 0;
  std::string instruction;
  std::array<uint32_t, 3> workgroup{};
  int wave = 0;
  int64_t rivals = 0;  ///< The highest Options::race_outcome that gives something new.
};

struct Result {
  std::optional<Stop> stop;
  uint64_t instructions = 0;          ///< After a stop, those of its workgroup alone.
  std::vector<ClippedLoads> clipped;  ///< By region. Empty after a stop.
  /// Where waves start. A kernel that preloads arguments has code before it, for older firmware.
  uint64_t entry_pc = 0;
  /// For each instruction of the program. After a stop, later workgroups do not count.
  std::vector<bool> has_run;
  std::optional<StoreRace> race;  ///< That at the lowest address.
  /// The last store to Options::traced_byte, described as if it had stopped the dispatch.
  std::optional<Stop> traced_store;
  Hull strays;  ///< The bytes of Options::watched_strays that were touched, in no region.
};

/// Runs one dispatch. Throws ToolError when the descriptor or the geometry cannot be launched.
Result run(const Program& program, const Dispatch& dispatch, std::span<const Region> memory,
           const Options& options);

}  // namespace pa::sim
