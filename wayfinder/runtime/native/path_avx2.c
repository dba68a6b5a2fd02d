/* AVX2: Intel since Haswell, AMD since Zen. */
#ifdef __x86_64__
#include <immintrin.h>

#include "kernel.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

#define LANES 8
#include "ops.h"

const Path path_avx2 = {"avx2", prepare, linear, layer};

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
