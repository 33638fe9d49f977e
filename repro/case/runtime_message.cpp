#include "repro/case/runtime_message.hpp"

#include <array>
#include <charconv>

#include "support/text.hpp"

namespace pa {
namespace {

using enum RuntimeMessage::Kind;

struct KnownWords {
  std::string_view text;  ///< In lower case.
  RuntimeMessage::Kind kind;
};

// The first phrase that a line holds decides. ROCm prints one "aborting with error" line for
// faults, refused dispatches and a lack of resources, and only the last goes on to "Available Free
// mem". Its "Memory access fault" line also serves for ECC failures and for the recovery from a
// hang.
constexpr auto phrases = std::to_array<KnownWords>({
    {"available free mem", out_of_resources},
    {"hsa_status_error_out_of_resources", out_of_resources},
    {"hip out of memory", out_of_resources},
    {"cuda out of memory", out_of_resources},
    {"error: out of memory", out_of_resources},
    {"ram ecc failure", ecc_failure},
    {"reason :ecc", ecc_failure},
    {"uncorrectable ecc error encountered", ecc_failure},
    {"generic hang recovery", gpu_reset},
    {"hw exception by gpu node", gpu_reset},
    {"memory access fault by gpu", memory_fault},
    {"memory fault error [", memory_fault},
    {"hsa_status_error_memory_aperture_violation", memory_fault},
    {"hsa_status_error_memory_fault", memory_fault},
    {"illegal memory access", memory_fault},
    {"cuda_error_illegal_address", memory_fault},
    {"error: misaligned address", memory_fault},
    {"[hip]: code: 700", memory_fault},
    {"hsa_status_error_illegal_instruction", illegal_instruction},
    {"an illegal instruction was encountered", illegal_instruction},
    {"hsa_status_error_exception", trap},
    {"device-side assert triggered", trap},
    {"unspecified launch failure", trap},
    {"aborting with error : hsa_status_error", refusal},
    {"memory critical error by agent", refusal},
});

std::optional<uint64_t> address_after(std::string_view lead, std::string_view line) {
  const size_t at = line.find(lead);
  if (at == std::string_view::npos) return std::nullopt;
  line.remove_prefix(at + lead.size());
  if (line.starts_with("(nil)")) return 0;
  uint64_t address = 0;
  if (!line.starts_with("0x") ||
      std::from_chars(line.data() + 2, line.data() + line.size(), address, 16).ec != std::errc()) {
    return std::nullopt;
  }
  return address;
}

std::optional<uint64_t> address_in(std::string_view line) {
  if (const auto address = address_after("on address ", line)) return address;
  return address_after("faulting addr: ", line);
}

/// After an ECC failure or a refusal, a framework may go on to blame the kernel.
int rank(const RuntimeMessage& message) {
  if (message.kind == ecc_failure) return 4;
  if (message.address) return 3;
  if (message.kind == refusal) return 2;
  return message.blames_kernel() ? 1 : 0;
}

}  // namespace

Fault::Kind RuntimeMessage::fault_kind() const {
  if (kind == memory_fault) return Fault::Kind::memory;
  return kind == illegal_instruction ? Fault::Kind::illegal_instruction : Fault::Kind::trap;
}

std::optional<RuntimeMessage> runtime_message_in(std::string_view line) {
  const std::string lowered = lower(line);
  for (const KnownWords& phrase : phrases) {
    if (lowered.find(phrase.text) == std::string::npos) continue;
    return RuntimeMessage{phrase.kind, std::string(line.substr(0, 500)),
                          phrase.kind == memory_fault ? address_in(lowered) : std::nullopt};
  }
  return std::nullopt;
}

std::optional<RuntimeMessage> find_runtime_message(std::string_view output) {
  std::optional<RuntimeMessage> best;
  for (const std::string& line : split(output, "\n")) {
    std::optional<RuntimeMessage> message = runtime_message_in(line);
    if (message && (!best || rank(*message) > rank(*best))) best = std::move(message);
  }
  return best;
}

}  // namespace pa
