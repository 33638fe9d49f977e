// All that the simulator knows of the CPU under it: its vector extensions and its denormal modes.
#pragma once

#include <array>
#include <cstdint>

namespace pa::sim {

enum class HostIsa : uint8_t { portable, avx2, avx512 };

/// The best that this CPU runs, or a lower one that PA_SIM_ISA names. Throws UsageError when the
/// variable holds anything but "portable", "avx2" or "avx512".
HostIsa choose_host_isa();

/// One function, compiled for each HostIsa.
template <class Pointer>
struct Variants {
  std::array<Pointer, 3> of{};
  constexpr Pointer operator[](HostIsa isa) const { return of[static_cast<int>(isa)]; }
};

// `flatten` pulls the whole call tree into the wrapper, where the wider instructions are allowed.
// No other function holds them, so the linker cannot hand one to a CPU that lacks them.
template <auto Function>
struct CompiledFor;

template <class Result, class... Args, Result (*Function)(Args...)>
struct CompiledFor<Function> {
  [[gnu::flatten]] static Result portable(Args... args) { return Function(args...); }
  [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2")]] static Result avx2(Args... args) {
    return Function(args...);
  }
  [[gnu::flatten, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi,bmi2")]] static Result
  avx512(Args... args) {
    return Function(args...);
  }
};

/// For code where the time goes. A template may give each HostIsa an instance of its own.
template <auto Portable, auto Avx2 = Portable, auto Avx512 = Avx2>
#if defined(__SANITIZE_ADDRESS__)  // Instrumented loops do not vectorise, and compile slowly.
constexpr Variants<decltype(Portable)> tuned{{Portable, Avx2, Avx512}};
#else
constexpr Variants<decltype(Portable)> tuned{
    {CompiledFor<Portable>::portable, CompiledFor<Avx2>::avx2, CompiledFor<Avx512>::avx512}};
#endif

/// For the rest: compiled once.
template <auto Function>
constexpr Variants<decltype(Function)> untuned{{Function, Function, Function}};

/// `Width` values of T in one of the compiler's vectors, which may alias any memory.
template <class T, int Width>
struct VectorOf {
  using Type [[gnu::vector_size(Width * sizeof(T)), gnu::may_alias]] = T;
};

/// A value of the MODE register's FP_DENORM fields: bit 0 keeps inputs, and bit 1 results.
enum class Denormals : uint8_t { flush = 0, keep = 3 };

/// Makes this thread's arithmetic round to nearest even and treat denormals as `mode` says.
inline void set_host_denormals(Denormals mode) {
  constexpr uint32_t exceptions_masked = 0x1f80;
  constexpr uint32_t denormals_are_zero = 0x40;
  constexpr uint32_t flush_to_zero = 0x8000;
  const auto keep = static_cast<uint32_t>(mode);
  const uint32_t mxcsr = exceptions_masked | ((keep & 1) != 0 ? 0 : denormals_are_zero) |
                         ((keep & 2) != 0 ? 0 : flush_to_zero);
  asm volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
}

/// The one mode that the host has no bit for: FP16_OVFL, under which results in f16 and the 8-bit
/// floats stop at the largest finite value.
[[gnu::tls_model("initial-exec")]] inline thread_local bool narrow_floats_saturate = false;

/// Keeps denormals for a scope, in which the thread would otherwise be in mode `outside`.
class KeepDenormals {
 public:
  explicit KeepDenormals(Denormals outside) : outside_(outside) {
    if (outside_ != Denormals::keep) set_host_denormals(Denormals::keep);
  }
  KeepDenormals(const KeepDenormals&) = delete;
  KeepDenormals& operator=(const KeepDenormals&) = delete;
  ~KeepDenormals() {
    if (outside_ != Denormals::keep) set_host_denormals(outside_);
  }

 private:
  Denormals outside_;
};

/// Gives the thread its floating-point modes back at the end of a scope.
class SavedHostModes {
 public:
  SavedHostModes() { asm volatile("stmxcsr %0" : "=m"(mxcsr_)); }
  SavedHostModes(const SavedHostModes&) = delete;
  SavedHostModes& operator=(const SavedHostModes&) = delete;
  ~SavedHostModes() { asm volatile("ldmxcsr %0" : : "m"(mxcsr_) : "memory"); }

 private:
  uint32_t mxcsr_ = 0;
};

}  // namespace pa::sim
