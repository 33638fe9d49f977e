// What the host and the service kernels of service.hip agree on.
#pragma once

#include "repro/attention/kv_recipe.hpp"
#include "repro/attention/kv_store.hpp"

namespace pa::service {

constexpr int threads = 256;

/// The arguments of pa_service_make_pages, which has a thread for each head of each slot.
struct MakePages {
  KvRecipe recipe;
  KvStore store;
  const PageFill* pages;
  uint32_t count;
};

struct Range {
  const unsigned char* start;
  uint64_t size;
};

/// The arguments of pa_service_digest, which has a workgroup for each range.
struct Digest {
  const Range* ranges;
  uint64_t* digests;
};

/// A range's digest is the sum of this over its 8-byte words, the last one padded with zeros. A
/// change within one word always changes it, and a larger one all but always.
constexpr uint64_t digest_term(uint64_t word, uint64_t index) {
  return scramble(word + index * 0xd1342543de82ef95);
}

}  // namespace pa::service
