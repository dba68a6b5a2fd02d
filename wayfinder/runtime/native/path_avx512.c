/* AVX-512 with VNNI: Intel since Ice Lake, AMD since Zen 4. */
#ifdef __x86_64__
#include <immintrin.h>

#include "kernel.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")
#endif

#define LANES 16
#include "ops.h"

static bool prepare_paired(Matrix *matrix, const Weights *weights) {
    matrix->triples = weights->groups / 3;
    return prepare(matrix, weights);
}

const Path path_avx512 = {"avx512", prepare, linear, layer};
const Path path_avx512_paired = {"avx512-paired", prepare_paired, linear, layer};

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
