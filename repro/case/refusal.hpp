#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/errors.hpp"

namespace pa {

/// An Unsupported that tells what it turns on, so that `--fit` knows what to try next.
class Refusal : public Unsupported {
 public:
  Refusal(std::string_view reason, std::vector<std::string> about, std::vector<int64_t> hints = {},
          std::vector<std::string> settled = {})
      : Unsupported("{}", reason),
        names(std::move(about)),
        numbers(std::move(hints)),
        earlier_names(std::move(settled)) {}

  /// As a description's expressions have them, such as "gqa" or "kv_dtype".
  std::vector<std::string> names;
  /// Those that the broken rule mentions. A value that passes may well be among them.
  std::vector<int64_t> numbers;
  /// Those that narrowed the choice before. Where `names` were given, one of these has to change.
  std::vector<std::string> earlier_names;
  /// How many of the call's launches had found their kernels.
  size_t earlier_launches = 0;
};

}  // namespace pa
