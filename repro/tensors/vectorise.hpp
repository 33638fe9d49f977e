#pragma once

/// Compiles a function for AVX-512, for AVX2 and for any x86-64, and picks one at start-up. The
/// build forbids fused multiply-adds, so all three give the same bits.
/// Clang cannot link clones that other files call, so with it the baseline serves.
#if defined(__x86_64__) && !defined(__clang__)
#define PA_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define PA_VECTORISED
#endif
