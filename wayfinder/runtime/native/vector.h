/* Vectors of the width that the including path chose, and the few steps that need an instruction of their own.
 *
 * A lane is a token. A tile is LANES tokens, stored as one vector for each feature, so that norms, peaks and softmax
 * need no sums across lanes.
 */
#pragma once

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float vf __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t vi __attribute__((vector_size(4 * LANES), may_alias));
typedef uint32_t vu __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t Word __attribute__((may_alias)); /* One lane, read from a vector to be broadcast. */

#define LEVELS 126.0f
#define SMALLEST_PEAK 1e-4f

INLINE size_t least(size_t a, size_t b) { return a < b ? a : b; }
INLINE size_t most(size_t a, size_t b) { return a > b ? a : b; }
INLINE size_t ceil_div(size_t n, size_t unit) { return (n + unit - 1) / unit; }
INLINE size_t round_up(size_t n, size_t unit) { return ceil_div(n, unit) * unit; }

INLINE vf splat(float x) { return x - (vf){0}; }
INLINE vi splat_int(int32_t x) { return x + (vi){0}; }
INLINE vf to_float(vi x) { return __builtin_convertvector(x, vf); }
INLINE vi shift_up(vi x, int bits) { return (vi)((vu)x << bits); }
INLINE vf magnitude(vf x) { return (vf)((vi)x & INT32_MAX); }

#if LANES == 16
INLINE vf larger(vf a, vf b) { return _mm512_max_ps(a, b); }
INLINE vf root(vf x) { return _mm512_sqrt_ps(x); }
INLINE vi nearest(vf x) { return (vi)_mm512_cvtps_epi32(x); }
#define ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31

/* Adds to each lane the products of its four unsigned bytes in `a` with its four signed bytes in `b`.
 * In assembly because GCC surrounds the intrinsic with copies of the accumulator. */
INLINE vi dot_bytes(vi sum, vi a, vi b) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
#elif LANES == 8
INLINE vf larger(vf a, vf b) { return _mm256_max_ps(a, b); }
INLINE vf root(vf x) { return _mm256_sqrt_ps(x); }
INLINE vi nearest(vf x) { return (vi)_mm256_cvtps_epi32(x); }
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#else
#ifdef __aarch64__
INLINE vf larger(vf a, vf b) { return vmaxq_f32(a, b); }
INLINE vf root(vf x) { return vsqrtq_f32(x); }
INLINE vi nearest(vf x) { return vcvtnq_s32_f32(x); }
#else
INLINE vf larger(vf a, vf b) { return (vf)(((vi)a & (a > b)) | ((vi)b & ~(a > b))); }
INLINE vf root(vf x) { return (vf){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])}; }
/* A float of this size has no bits left for a fraction, so the addition rounds. */
INLINE vi nearest(vf x) { return (vi)(x + 0x1.8p23f) - (vi)splat(0x1.8p23f); }
#endif
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#endif

#ifdef __clang__
#define SHUFFLE(a, b, order) __builtin_shufflevector(a, b, order)
#else
#define SHUFFLE(a, b, order) __builtin_shuffle(a, b, (vi){order})
#endif

INLINE vf load(const float *from) {
    vf x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE float largest_lane(vf x) {
    UNROLLED for (int width = 1; width < LANES; width *= 2) x = larger(SHUFFLE(x, x, ZIP_LOW), SHUFFLE(x, x, ZIP_HIGH));
    return x[0];
}

/* The largest magnitude in each lane among `count` vectors, a multiple of 4. */
INLINE vf peak_of(const vf *x, size_t count) {
    vf peaks[4] = {splat(SMALLEST_PEAK)};
    for (size_t i = 0; i < count; i += 4)
        UNROLLED for (int j = 0; j < 4; j++) peaks[j] = larger(peaks[j], magnitude(x[i + j]));
    return larger(larger(peaks[0], peaks[1]), larger(peaks[2], peaks[3]));
}

/* What a product's integer sums are multiplied by: the weights' scale over the RMS of the rounded inputs. */
INLINE vf output_factor(const Matrix *matrix, vi squares, size_t inputs) {
    return matrix->scale / root((to_float(squares) + 1.0f) / (float)inputs);
}

/* Memory for vectors. `malloc` aligns too little, and Windows has no `aligned_alloc`. */
INLINE void *aligned(void *memory) { return (char *)memory + (-(uintptr_t)memory & (sizeof(vf) - 1)); }
INLINE size_t bytes_for(size_t vectors) { return (vectors + 1) * sizeof(vf); }
