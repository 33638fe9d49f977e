// Small programs that are built twice: by clang for the GPU, and into the test for the host. Each
// gives one thread's result from its three input words, or from those of its neighbours.
#pragma once

#if defined(__HIP__)
#define PA_DEVICE __attribute__((device))
#else
#define PA_DEVICE
#endif

namespace programs {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using f16 = _Float16;

constexpr u32 threads = 256;  ///< In a workgroup.

struct Input {
  u64 a;
  u64 b;
  u64 c;
};

/// A checksum of values. All NaNs count as one, since their bits are not specified.
class Sum {
 public:
  template <class... Values>
  PA_DEVICE Sum& operator()(Values... values) {
    (add(values), ...);
    return *this;
  }
  PA_DEVICE operator u64() const { return state_; }

 private:
  template <class Integer>
  PA_DEVICE void add(Integer value) {
    state_ = (state_ << 7 | state_ >> 57) + static_cast<u64>(value);
  }
  PA_DEVICE void add(f16 x) { add(__builtin_isnan(float(x)) ? 1 : __builtin_bit_cast(u16, x)); }
  PA_DEVICE void add(float x) { add(__builtin_isnan(x) ? 1 : __builtin_bit_cast(u32, x)); }
  PA_DEVICE void add(double x) { add(__builtin_isnan(x) ? 1 : __builtin_bit_cast(u64, x)); }

  u64 state_ = 0;
};

template <class T>
PA_DEVICE T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
PA_DEVICE T most(T a, T b) {
  return a < b ? b : a;
}

template <class U, class S>
PA_DEVICE u64 integers(U a, U b, U c) {
  constexpr u32 bits = 8 * sizeof(U);
  const S x = S(a);
  const S y = S(b);
  const S z = S(c);
  const u32 n = u32(c) % bits;
  Sum sum;
  sum(U(a + b), U(a - b), U(1U * a * b), U(1U * a * b + c), U(a + b + c), U((a ^ b) + c));
  sum(U(a & ~b), U((a & b) | (~a & c)), U(a ^ b ^ c), U((a & b) | c), U(~(a ^ b)));
  sum(U(1U * a << n), a >> n, x >> n, U((a << 3) + b), U(a >> 2 & 31),
      U(1U * a << n | a >> (bits - n) % bits));
  sum(least(a, b), most(x, y), least(least(x, y), z), most(least(a, b), least(most(a, b), c)));
  sum(a < b, x < y, a == c, x >= z, U(a > b ? a - b : 0), U(U(a + b) < a ? ~U(0) : a + b));
  if (b != 0) sum(a / b, a % b, a / 7, x / 10);
  if (y != 0 && y != -1) sum(x / y, x % y);
  return sum;
}

PA_DEVICE inline u64 integers_16(const Input* in, u32 t) {
  return Sum()(integers<u16, i16>(u16(in[t].a), u16(in[t].b >> 16), u16(in[t].c)),
               integers<u8, i8>(u8(in[t].a >> 8), u8(in[t].b), u8(in[t].c >> 24)));
}

PA_DEVICE inline u64 integers_32(const Input* in, u32 t) {
  return integers<u32, i32>(u32(in[t].a), u32(in[t].b), u32(in[t].c));
}

PA_DEVICE inline u64 integers_64(const Input* in, u32 t) {
  return integers<u64, i64>(in[t].a, in[t].b, in[t].c);
}

PA_DEVICE inline u64 bit_tricks(const Input* in, u32 t) {
  const auto [a, b, c] = in[t];
  const u32 x = u32(a);
  const u32 y = u32(b);
  Sum sum;
  sum(__builtin_popcountll(a), __builtin_bswap32(x), __builtin_bswap64(b), u64{x} * y + c,
      i64{i32(x)} * i32(y));
  sum((x & 0xffffff) * (y & 0xffffff), i64{i32(x << 8) >> 8} * (i32(y << 8) >> 8),
      i8(x >> 8) * i16(y >> 16));
  if (x != 0) sum(__builtin_clz(x), __builtin_ctz(x), __builtin_clzll(a), __builtin_ctzll(a));
  return sum(most(least<i64>(i64{i32(x)} + i32(y), 0x7fffffff), -0x80000000LL));
}

/// The same for all of a workgroup's threads, so that it runs on the scalar unit.
PA_DEVICE inline u64 uniform(const Input* in, u32 /*t*/) {
  Sum sum;
  for (u32 i = 0; i < 8; ++i) sum(integers_32(in, i), integers_64(in, i), bit_tricks(in, i));
  return sum;
}

PA_DEVICE inline u64 singles(const Input* in, u32 t) {
  const auto [a, b, c] = in[t];
  const auto x = __builtin_bit_cast(float, u32(a));
  const auto y = __builtin_bit_cast(float, u32(b));
  const auto z = __builtin_bit_cast(float, u32(c));
  Sum sum;
  sum(x + y, x - y, -x * __builtin_fabsf(y), __builtin_fmaf(x, y, z), __builtin_fmaf(x, 3.25F, z),
      x / y, 1 / z);
  sum(__builtin_sqrtf(x), __builtin_floorf(x), __builtin_ceilf(y), __builtin_truncf(z),
      __builtin_rintf(x));
  sum(__builtin_copysignf(x, y), __builtin_ldexpf(x, i8(c)), x < y, !(x >= z), x != y,
      __builtin_isinf(x) != 0, __builtin_isnormal(y) != 0);
  sum(float(i32(a)), float(u32(b)), float(a), float(i64(b)), float(u8(c >> 8)), double(x), f16(y));
  if (__builtin_fabsf(x) < 2e9F) sum(i32(x), u32(__builtin_fabsf(x)), i64(x * 1024));
  if (x < y || x > y) sum(__builtin_fminf(x, y), __builtin_fmaxf(x, y));
  return sum;
}

PA_DEVICE inline u64 doubles(const Input* in, u32 t) {
  const auto [a, b, c] = in[t];
  const auto x = __builtin_bit_cast(double, a);
  const auto y = __builtin_bit_cast(double, b);
  const auto z = __builtin_bit_cast(double, c);
  Sum sum;
  sum(x + y, x - 0.75, -x * __builtin_fabs(y), __builtin_fma(x, y, z), x / y, __builtin_sqrt(x));
  sum(__builtin_floor(x), __builtin_ceil(y), __builtin_trunc(z), __builtin_rint(x),
      __builtin_ldexp(x, i16(c)));
  sum(x < y, x != z, __builtin_isfinite(x) != 0, double(i32(a)), double(u32(b)), double(c),
      float(x));
  if (__builtin_fabs(x) < 2e9) sum(i32(x), u32(__builtin_fabs(x)), i64(x * 1024));
  return sum;
}

PA_DEVICE inline u64 halves(const Input* in, u32 t) {
  const auto half = [](u64 bits) { return __builtin_bit_cast(f16, u16(bits)); };
  const f16 x = half(in[t].a);
  const f16 y = half(in[t].b >> 16);
  const f16 z = half(in[t].c);
  Sum sum;
  sum(f16(x + y), f16(x - z), f16(-x * y), x < y, x == z, float(y), f16(i16(in[t].a)),
      f16(u16(in[t].b)));
  return sum(__builtin_fmaf(float(x), float(y), -float(z)), f16(x * f16(0.5)));
}

PA_DEVICE inline u64 packed(const Input* in, u32 t) {
  using Shorts [[gnu::vector_size(8)]] = u16;
  using Floats [[gnu::vector_size(8)]] = float;
  const auto p = __builtin_bit_cast(Shorts, in[t].a);
  const auto q = __builtin_bit_cast(Shorts, in[t].b);
  const auto x = __builtin_bit_cast(Floats, in[t].a);
  const auto y = __builtin_bit_cast(Floats, in[t].b);
  Sum sum;
  const Shorts shorts[] = {p + q,
                           p - 3,
                           p * q + p,
                           p << (q & 15),
                           p >> 3,
                           p < q ? p : q,
                           Shorts{p[1], q[0], q[3], p[2]} + q};
  for (const Shorts& result : shorts) sum(__builtin_bit_cast(u64, result));
  const Floats floats[] = {
      x + y, x - y, x * 2, x * y[1], Floats{x[1], -x[0]} * y, x + Floats{1, 0}, x * Floats{0, 4}};
  for (const Floats& result : floats) sum(result[0], result[1]);
  return sum;
}

PA_DEVICE inline u64 divergence(const Input* in, u32 t) {
  Sum sum;
  u32 n = u32(in[t].a) % 97 + 1;
  for (u32 step = 0; n != 1; ++step) {
    n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    if (step == in[t].b % 64) break;
    switch (n % 5) {
      case 0:
        continue;
      case 1:
        for (u32 i = 0; i < n % 4; ++i) sum(in[(t + i) % threads].c);
        break;
      case 2:
        if (n > 200) return sum(step);
        break;
      default:
        sum(n);
    }
  }
  return sum;
}

// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] PA_DEVICE inline u32 fibonacci(u32 n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
[[gnu::noinline]] PA_DEVICE inline u32 square(u32 n) { return n * n; }
[[gnu::noinline]] PA_DEVICE inline void fill(i16* to, u32 count, u64 seed) {
  for (u32 i = 0; i < count; ++i) to[i] = i16(seed >> i % 48);
}

/// Recursion, calls through pointers, a constant table, and arrays in scratch and in registers.
PA_DEVICE inline u64 calls_and_arrays(const Input* in, u32 t) {
  static constexpr u8 primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
  const auto [a, b, c] = in[t];
  i16 local[100];
  fill(local, 100, a);
  local[b % 100] = -7;
  using Array [[gnu::vector_size(128)]] = u32;
  Array array{};
  for (u32 i = 0; i < 32; ++i) array[i] = u32(a >> i);
  array[in[0].b % 32] = 5;
  const auto function = (a & 16) != 0 ? fibonacci : square;
  return Sum()(function(u32(b % 7)), local[c % 100], primes[c % 8], array[in[1].c % 32],
               array[b % 32]);
}

/// Loads of every width, signed and misaligned.
PA_DEVICE inline u64 loads(const Input* in, u32 t) {
  const auto* bytes = reinterpret_cast<const i8*>(in) + in[t].a % (threads * 16);
  struct {
    u32 words[7];
    i16 half;
  } copy;
  __builtin_memcpy(&copy, bytes, 30);
  Sum sum;
  for (const u32 word : copy.words) sum(word);
  return sum(copy.half, bytes[33], u8(bytes[35]));
}

// From here on the GPU uses its own means, and the host computes what they must give.

PA_DEVICE inline u64 cross_lane(const Input* in, u32 t) {
  const u32 first = t / 64 * 64;
  const u32 other = u32(in[t].b % 64);
#if defined(__HIP__)
  const int x = int(in[t].a);
  const u64 odd = __builtin_amdgcn_ballot_w64((x & 1) != 0);
  const u32 odd_below =
      __builtin_amdgcn_mbcnt_hi(u32(odd >> 32), __builtin_amdgcn_mbcnt_lo(u32(odd), 0));
  return Sum()(first, odd, odd_below, u32(__builtin_amdgcn_ds_bpermute(int(other * 4), x)),
               u32(__builtin_amdgcn_readlane(x, 37)), u32(__builtin_amdgcn_readfirstlane(x)),
               u32(__builtin_amdgcn_ds_swizzle(x, 0x101f)),
               u32(x) + u32(__builtin_amdgcn_update_dpp(0, x, 0x111, 0xf, 0xf, true)));
#else
  const auto x = [&](u32 lane) { return u32(in[first + lane].a); };
  const u32 lane = t % 64;
  u64 odd = 0;
  for (u32 i = 0; i < 64; ++i) odd |= u64{x(i) & 1} << i;
  return Sum()(first, odd, __builtin_popcountll(odd & ((1ULL << lane) - 1)), x(other), x(37), x(0),
               x(lane ^ 4), x(lane) + (lane % 16 != 0 ? x(lane - 1) : 0));
#endif
}

/// A reversal and a histogram in the LDS, read through a pointer that may also be global.
PA_DEVICE inline u64 shared_memory(const Input* in, u32 t) {
  const bool from_lds = (in[t].c & 2) != 0;
#if defined(__HIP__)
  __attribute__((shared)) Input reversed[threads];
  __attribute__((shared)) u32 counts[8];
  __attribute__((shared)) u64 largest;
  const auto barrier = [] {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  };
  reversed[threads - 1 - t] = in[t];
  if (t < 8) counts[t] = 0;
  if (t == 70) largest = 0;
  barrier();
  __atomic_fetch_add(&counts[in[t].a % 8], u32(in[t].b), __ATOMIC_RELAXED);
  __atomic_fetch_max(&largest, in[t].c >> (t % 5), __ATOMIC_RELAXED);
  barrier();
#else
  Input reversed[threads];
  u32 counts[8] = {};
  u64 largest = 0;
  for (u32 i = 0; i < threads; ++i) {
    reversed[threads - 1 - i] = in[i];
    counts[in[i].a % 8] += u32(in[i].b);
    largest = most(largest, in[i].c >> (i % 5));
  }
#endif
  const Input* either = from_lds ? reversed : in;
  return Sum()(reversed[t].a, i8(reversed[t].b >> 8), either[t ^ 1].c, counts[t % 8], largest);
}

/// Each thread's atomics on its own word of global memory, which starts as `in[t].a`.
PA_DEVICE inline u64 atomics(const Input* in, u32 t) {
  const auto [a, b, c] = in[t];
  u64* wide = const_cast<u64*>(&in[t].a);
  u32* narrow = reinterpret_cast<u32*>(wide);
  constexpr int order = __ATOMIC_SEQ_CST;
  Sum sum;
  sum(__atomic_fetch_add(wide, b, order));
  sum(__atomic_fetch_sub(narrow, u32(c), order));
  sum(__atomic_fetch_xor(wide, c, order));
  sum(__atomic_fetch_nand(narrow + 1, u32(b), order));
  sum(__atomic_exchange_n(wide, a, order));
  u64 expected = (b & 1) != 0 ? a : c;
  sum(__atomic_compare_exchange_n(wide, &expected, b, false, order, order));
  return sum(expected, __atomic_load_n(wide, order));
}

}  // namespace programs

// `atomics` changes the input, so it comes last.
// clang-format off
#define PA_PROGRAMS(X)                                                                        \
  X(integers_16) X(integers_32) X(integers_64) X(bit_tricks) X(uniform) X(singles) X(doubles) \
  X(halves) X(packed) X(divergence) X(calls_and_arrays) X(loads) X(cross_lane)                \
  X(shared_memory) X(atomics)
// clang-format on
