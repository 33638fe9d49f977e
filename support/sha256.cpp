#include "support/sha256.hpp"

#include <array>

#include <sha2.h>

namespace pa {

std::string sha256(ByteView bytes) {
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digest{};
  return SHA256Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), digest.data());
}

}  // namespace pa
