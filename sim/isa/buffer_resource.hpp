// The 128-bit descriptor of a buffer, in four scalar registers.
#pragma once

#include "sim/core/wave.hpp"

namespace pa::sim {

struct BufferResource {
  BufferResource(const Wave& wave, int first_sgpr)
      : base(wave.pair(first_sgpr) & ((u64{1} << 48) - 1)),
        stride(field(wave.s[first_sgpr + 1], 29, 16)),
        records(wave.s[first_sgpr + 2]),
        data_format(field(wave.s[first_sgpr + 3], 18, 15)),
        swizzled(bit(wave.s[first_sgpr + 1], 31)),
        adds_thread_id(bit(wave.s[first_sgpr + 3], 23)) {}

  u64 base;
  u32 stride;
  u32 records;
  u32 data_format;
  bool swizzled;
  bool adds_thread_id;
};

}  // namespace pa::sim
