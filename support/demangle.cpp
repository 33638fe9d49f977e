// By libiberty, since the demangler of libstdc++ 12 knows neither _Float16 nor __bf16.
#include "support/demangle.hpp"

#include <stdexcept>

#define HAVE_DECL_BASENAME 1  // Or its header declares one that differs from glibc's.
#include <libiberty/demangle.h>

namespace pa {
namespace {

std::string demangled_with(int options, const std::string& symbol) {
  // The library's own limit is 1,024 characters, which Composable Kernel's names exceed. It keeps
  // its tables on the stack, so there must be one.
  constexpr size_t longest = 16'000;
  if (symbol.size() > longest) return symbol;
  std::string name;
  const auto append = [](const char* piece, size_t size, void* text) {
    // Each back-reference can double a name. The library holds nothing that it must free.
    constexpr size_t longest_name = 1 << 20;
    if (static_cast<std::string*>(text)->append(piece, size).size() > longest_name)
      throw std::length_error("demangled name");
  };
  options |= DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  try {
    return cplus_demangle_v3_callback(symbol.c_str(), options, append, &name) != 0 ? name : symbol;
  } catch (const std::length_error&) {
    return symbol;
  }
}

}  // namespace

std::string demangled(const std::string& symbol) { return demangled_with(DMGL_PARAMS, symbol); }

std::string short_name(const std::string& symbol) {
  constexpr size_t longest = 240;
  const std::string name = demangled_with(0, symbol);
  return name.size() > longest ? name.substr(0, longest) + "..." : name;
}

}  // namespace pa
