/* What the ONNX Runtime glue sees of the kernels. wayfinder/ternary.py is the reference for their arithmetic. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

enum { MAX_SIZE = 1 << 16 }; /* Of inputs and of tokens: no sum over this many can overflow 32 bits. */

/* Weights as the file holds them. */
typedef struct {
    const uint8_t *packed; /* [outputs][groups], four weights to a byte */
    size_t outputs, groups;
    float scale;
    const float *bias;
} Weights;

/* Weights in the layout that one path wants. Read-only once made, so threads share it. */
typedef struct {
    size_t outputs, groups;
    float scale;
    float *bias;      /* padded with zeros */
    void *for_tiles;  /* for many tokens at once */
    void *for_rows;   /* for one token */
    int32_t *offsets; /* what the dot-product kernel must add to each output */
    size_t triples;   /* how many runs of three groups it multiplies as a pair and a single */
} Matrix;

enum { QKV, OUT, UP, DOWN, MATRICES };

typedef struct {
    const float *x;      /* [tokens][hidden] */
    const int64_t *mask; /* [tokens] */
    const float *cos, *sin; /* [at least tokens][head_size / 2] */
    float *y;
    size_t tokens, hidden, head_size;
} Sequence;

/* The kernels for one kind of CPU. Each returns false when memory runs out. */
typedef struct {
    const char *name;
    bool (*prepare)(Matrix *matrix, const Weights *weights);
    bool (*linear)(const Matrix *matrix, const float *x, size_t rows, size_t inputs, float *y);
    bool (*layer)(const Matrix matrices[MATRICES], const Sequence *sequence);
} Path;

extern const Path path_avx512_paired, path_avx512, path_avx2, path_portable;

/* The paths that this CPU can run, the fastest first, then NULL. */
const Path *path_at(size_t index);
/* The path named by WAYFINDER_KERNEL, or else the fastest. NULL if this CPU has none of that name. */
const Path *chosen_path(void);
void release_matrix(Matrix *matrix);
