#include "repro/device/shared_library.hpp"

#include <dlfcn.h>

#include "support/errors.hpp"

namespace pa {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names, const std::string& what) {
  std::string reason;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    name_ = name;
    if (handle_ != nullptr) return;
    // A library that is there and will not load says more than one that is absent.
    const std::string error = dlerror();
    if (reason.empty() || !error.starts_with(name + ": cannot open")) reason = error;
  }
  throw ToolError("{}: {}", what, reason);
}

void* SharedLibrary::find(const std::string& symbol) const {
  return dlsym(handle_, symbol.c_str());
}

void* SharedLibrary::require_address(const std::string& symbol) const {
  if (void* address = find(symbol)) return address;
  throw ToolError("{} has no {}", name_, symbol);
}

}  // namespace pa
