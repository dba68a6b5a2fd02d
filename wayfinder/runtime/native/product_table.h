/* The product by tables of partial sums, for every CPU without AVX-512 VNNI. It needs no multiplication.
 *
 * For a group of four inputs it builds all 81 signed sums; each output then adds the one that its four weights choose.
 * Two tiles share a vector, one in each half of the 32-bit lanes, so that one addition serves both.
 */
#pragma once

enum {
    BLOCK = 2,               /* Tiles taken at once, at most. */
    GRAIN = 2,               /* One tile takes as long as two. */
    ENTRIES = 81,
    TABLES = 8,              /* Built at once; they fit the first-level cache. */
    ROUNDS_IN_16_BITS = 8,   /* 8 x 8 groups x 4 inputs x 126 is under 2^15. */
};

/* Each output's places in the tables of one round, as byte offsets of 16 bits, since fewer loads are faster. */
typedef struct {
    uint64_t fours[TABLES / 4];
} Choices;

static bool prepare_for_tiles(Matrix *matrix, const Weights *weights) {
    size_t outputs = padded(matrix->outputs), rounds = ceil_div(matrix->groups, TABLES);
    Choices *choices = matrix->for_tiles = calloc(rounds * outputs, sizeof(Choices));
    if (!choices) return false;
    uint8_t entries[256];
    for (int c = 0; c < 256; c++) entries[c] = (c & 3) + 3 * (c >> 2 & 3) + 9 * (c >> 4 & 3) + 27 * (c >> 6);
    for (size_t n = 0; n < outputs; n++)
        for (size_t g = 0; g < rounds * TABLES; g++) {
            uint64_t offset = (g % TABLES * ENTRIES + entries[codes_at(weights, n, g)]) * sizeof(vi);
            choices[g / TABLES * outputs + n].fours[g % TABLES / 4] |= offset << g % 4 * 16;
        }
    return true;
}

INLINE size_t product_scratch(const Matrix *matrix) {
    return TABLES * ENTRIES + 4 * round_up(matrix->groups, TABLES) + 3 * padded(matrix->outputs);
}

INLINE void build_table(vi *table, const vi x[4]) {
    vi low[9] = {-x[0] - x[1], -x[1], x[0] - x[1], -x[0], {0}, x[0], x[1] - x[0], x[1], x[0] + x[1]};
    UNROLLED for (int i = 0; i < 9; i++) {
        vi high = (i % 3 - 1) * x[2] + (i / 3 - 1) * x[3];
        UNROLLED for (int j = 0; j < 9; j++) table[9 * i + j] = high + low[j];
    }
}

INLINE vi look_up(const vi *tables, Choices choices) {
    vi sum = {0};
    UNROLLED for (int g = 0; g < TABLES; g++)
        sum += *(const vi *)((const char *)tables + (uint16_t)(choices.fours[g / 4] >> g % 4 * 16));
    return sum;
}

INLINE size_t next_block(size_t remaining) { return least(remaining, BLOCK); }

/* x is [tiles][padded inputs] and y is [tiles][padded outputs], for at most BLOCK tiles. */
static void product(const Matrix *matrix, const vf *x, size_t inputs, size_t tiles, vf *y, Ending ending, vi *scratch) {
    const size_t outputs = padded(matrix->outputs), rounds = ceil_div(matrix->groups, TABLES);
    const size_t used = 4 * matrix->groups;
    vi *tables = scratch, *narrow = tables + TABLES * ENTRIES, *wide = narrow + outputs, *levels = wide + 2 * outputs;

    const vf *second = x + (tiles - 1) * padded(inputs);
    vf gains[2] = {LEVELS / peak_of(x, used), LEVELS / peak_of(second, used)};
    vi squares[2] = {{0}};
    for (size_t k = 0; k < used; k++) {
        vi a = nearest(x[k] * gains[0]), b = nearest(second[k] * gains[1]);
        squares[0] += a * a;
        squares[1] += b * b;
        /* Cut to a byte, or a NaN's wild level would spill into the other token's half. */
        levels[k] = (shift_up(a, 24) >> 24) + shift_up(b, 16);
    }
    memset(levels + used, 0, (4 * TABLES * rounds - used) * sizeof(vi));
    vf factors[2] = {output_factor(matrix, squares[0], inputs), output_factor(matrix, squares[1], inputs)};

    const float *bias = matrix->bias;
    for (size_t round = 0; round < rounds; round++) {
        const Choices *choices = (const Choices *)matrix->for_tiles + round * outputs;
        for (int g = 0; g < TABLES; g++) build_table(tables + g * ENTRIES, levels + 4 * (round * TABLES + g));
        bool fresh = round % ROUNDS_IN_16_BITS == 0, last = round + 1 == rounds;
        if (fresh)
            for (size_t n = 0; n < outputs; n++) narrow[n] = look_up(tables, choices[n]);
        else
            for (size_t n = 0; n < outputs; n++) narrow[n] += look_up(tables, choices[n]);
        if (!last && (round + 1) % ROUNDS_IN_16_BITS) continue;

        for (size_t n = 0; n < outputs; n++) {
            vi low = shift_up(narrow[n], 16) >> 16, high = (narrow[n] - low) >> 16;
            if (round >= ROUNDS_IN_16_BITS) {
                low += wide[2 * n];
                high += wide[2 * n + 1];
            }
            if (last) {
                finish(y + n, low, factors[0], bias[n], ending);
                if (tiles == 2) finish(y + outputs + n, high, factors[1], bias[n], ending);
            } else {
                wide[2 * n] = low;
                wide[2 * n + 1] = high;
            }
        }
    }
}
