#pragma once

#include <string>
#include <vector>

namespace pa {

/// A library loaded at run time. It stays loaded: GPU runtimes leave threads running in it.
class SharedLibrary {
 public:
  /// The first of `names` that loads. Throws ToolError("`what`: the loader's reason").
  SharedLibrary(const std::vector<std::string>& names, const std::string& what);

  /// Null when the library has no such symbol.
  void* find(const std::string& symbol) const;

  template <class Function>
  Function* require(const std::string& symbol) const {
    return reinterpret_cast<Function*>(require_address(symbol));
  }

 private:
  void* require_address(const std::string& symbol) const;

  void* handle_ = nullptr;
  std::string name_;
};

}  // namespace pa
