/* The product for CPUs with a byte dot-product instruction (AVX-512 VNNI).
 *
 * A group is four inputs: one 32-bit word of activations for each token, and one of weights for each output.
 *
 * AMD's cores have four vector pipes, of which two multiply. Winograd's inner-product identity puts the others to work:
 *     (a + v)(b + u) = au + bv + ab + uv
 * gives two groups' products for one multiplication and two additions, since ab belongs to the token alone and uv to
 * the weights alone. A pair and then a plain group keep all four pipes busy.
 */
#pragma once

enum {
    BLOCK = 3,   /* Tiles in registers at once, at most. */
    GRAIN = 1,   /* The product's time goes up by this many tiles at once. */
    COLUMNS = 8, /* Outputs whose weights are interleaved. */
    AHEAD = 2048 /* Bytes of weights to prefetch: a whole model does not fit the second-level cache. */
};

typedef uint8_t vbytes __attribute__((vector_size(4 * LANES)));

#define SIGN_BITS ((int32_t)0x80808080) /* Turns a signed byte x into the unsigned x + 128, and back. */

INLINE vi add_bytes(vi a, vi b) { return (vi)((vbytes)a + (vbytes)b); }

/* The instruction takes one unsigned operand: all activations are unsigned but the second group of each pair. */
INLINE bool is_second_of_pair(const Matrix *matrix, size_t group) {
    return group < 3 * matrix->triples && group % 3 == 1;
}

static bool prepare_for_tiles(Matrix *matrix, const Weights *weights) {
    size_t outputs = padded(matrix->outputs), groups = matrix->groups;
    int8_t(*words)[4] = matrix->for_tiles = malloc(outputs * groups * 4); /* [outputs / COLUMNS][groups][COLUMNS] */
    matrix->offsets = calloc(outputs, sizeof(int32_t));
    if (!words || !matrix->offsets) return false;
    int8_t signs[256][4];
    for (int codes = 0; codes < 256; codes++)
        for (int i = 0; i < 4; i++) signs[codes][i] = (codes >> 2 * i & 3) - 1;
    for (size_t n = 0; n < outputs; n++) {
        int32_t surplus = 0;
        for (size_t g = 0; g < groups; g++) {
            const int8_t *w = signs[codes_at(weights, n, g)];
            memcpy(words[(n / COLUMNS * groups + g) * COLUMNS + n % COLUMNS], w, 4);
            if (is_second_of_pair(matrix, g)) {
                const int8_t *u = signs[codes_at(weights, n, g - 1)];
                surplus += u[0] * w[0] + u[1] * w[1] + u[2] * w[2] + u[3] * w[3];
            } else {
                surplus += 128 * (w[0] + w[1] + w[2] + w[3]);
            }
        }
        matrix->offsets[n] = -surplus;
    }
    return true;
}

INLINE size_t product_scratch(const Matrix *matrix) { return BLOCK * matrix->groups; }

typedef struct {
    vi *words;         /* [groups][BLOCK] */
    vi surplus[BLOCK]; /* the sum of ab over the pairs */
    vf factor[BLOCK];
} Rounded;

static void round_tile(const Matrix *matrix, const vf *x, size_t inputs, Rounded *rounded, size_t tile) {
    vf gain = LEVELS / peak_of(x, 4 * matrix->groups);
    vi *words = rounded->words + tile, squares = {0}, surplus = {0};
    for (size_t g = 0; g < matrix->groups; g++) {
        vi word = splat_int(SIGN_BITS);
        UNROLLED for (int i = 0; i < 4; i++) word += shift_up(nearest(x[4 * g + i] * gain), 8 * i);
        vi sizes = (vi)_mm512_abs_epi8((__m512i)(word ^ SIGN_BITS));
        squares = dot_bytes(squares, sizes, sizes);
        words[g * BLOCK] = word;
    }
    for (size_t g = 0; g < 3 * matrix->triples; g += 3) {
        words[(g + 1) * BLOCK] ^= SIGN_BITS;
        surplus = dot_bytes(surplus, words[g * BLOCK], words[(g + 1) * BLOCK]);
    }
    rounded->surplus[tile] = surplus;
    rounded->factor[tile] = output_factor(matrix, squares, inputs);
}

#define EACH_SUM UNROLLED for (int c = 0; c < columns; c++) UNROLLED for (int t = 0; t < tiles; t++)

/* `tiles` and `columns` are constants at each call, so that the sums live in registers. */
INLINE void multiply(const Matrix *matrix, const Rounded *rounded, int tiles, int columns, vf *y, Ending ending) {
    const size_t outputs = padded(matrix->outputs), groups = matrix->groups, triples = matrix->triples;
    const int32_t *weights = matrix->for_tiles, *offsets = matrix->offsets;
    const float *bias = matrix->bias;
    for (size_t n = 0; n < outputs; n += columns) {
        const int32_t *w = weights + n / COLUMNS * COLUMNS * groups + n % COLUMNS;
        const vi *a = rounded->words;
        vi sums[BLOCK][COLUMNS];
        EACH_SUM sums[t][c] = offsets[n + c] - rounded->surplus[t];
        for (size_t i = 0; i < triples; i++, a += 3 * BLOCK, w += 3 * COLUMNS) {
            __builtin_prefetch((const void *)((uintptr_t)w + AHEAD));
            __builtin_prefetch((const void *)((uintptr_t)w + AHEAD + 64));
            EACH_SUM {
                vi first = add_bytes(a[t], splat_int(w[COLUMNS + c]));
                sums[t][c] = dot_bytes(sums[t][c], first, add_bytes(a[BLOCK + t], splat_int(w[c])));
                int far = (c + columns / 2) % columns; /* Another sum, or this step would wait for the one above. */
                sums[t][far] = dot_bytes(sums[t][far], a[2 * BLOCK + t], splat_int(w[2 * COLUMNS + far]));
            }
        }
        for (size_t g = 3 * triples; g < groups; g++, a += BLOCK, w += COLUMNS)
            EACH_SUM sums[t][c] = dot_bytes(sums[t][c], a[t], splat_int(w[c]));
#define FINISH(how) EACH_SUM finish(y + t * outputs + n + c, sums[t][c], rounded->factor[t], bias[n + c], how)
        if (ending == STORE) FINISH(STORE);
        else if (ending == ADD) FINISH(ADD);
        else FINISH(SQUARED_RELU);
    }
}

/* How many of the remaining tiles to take next. Two run fastest, and one alone slowest. */
INLINE size_t next_block(size_t remaining) { return remaining <= BLOCK ? remaining : 2; }

/* x is [tiles][padded inputs] and y is [tiles][padded outputs], for at most BLOCK tiles. */
static void product(const Matrix *matrix, const vf *x, size_t inputs, size_t tiles, vf *y, Ending ending, vi *scratch) {
    Rounded rounded = {scratch};
    for (size_t t = 0; t < tiles; t++) round_tile(matrix, x + t * padded(inputs), inputs, &rounded, t);
    if (tiles == 1) multiply(matrix, &rounded, 1, COLUMNS, y, ending);
    else if (tiles == 2) multiply(matrix, &rounded, 2, COLUMNS, y, ending);
    else multiply(matrix, &rounded, 3, COLUMNS / 2, y, ending);
}
