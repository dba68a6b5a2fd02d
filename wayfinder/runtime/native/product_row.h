/* The product for a single token, as in the navigator. Here a lane is an output, and the weights stay at 2 bits:
 * sixteen to a lane, as sign + 1. */
#pragma once

enum { RUN = 16, ROW_VECTORS = 4 }; /* Inputs in a lane's word; vectors of outputs in registers at once. */

/* Shifting and masking a word leaves every fourth weight in its bytes, or every eighth in its halves. The activations
 * are stored in that order, and `add_run` adds the products of one run. */
#if LANES > 4
typedef int8_t RowLevel;
#else
typedef int16_t RowLevel;
#endif
enum { PER_WORD = 4 / sizeof(RowLevel), PLANES = RUN / PER_WORD };

#if LANES == 8
INLINE vi add_halves(vi x) { return (vi)_mm256_madd_epi16((__m256i)x, _mm256_set1_epi16(1)); }
#else
INLINE vi add_halves(vi x) { return (x >> 16) + (shift_up(x, 16) >> 16); }
#endif

INLINE vi add_run(vi sum, vi codes, const Word *words, size_t step) {
#if LANES == 16
    UNROLLED for (int p = 0; p < PLANES; p++)
        sum = dot_bytes(sum, codes >> 2 * p & 0x03030303, splat_int(words[p * step]));
    return sum;
#else
    typedef int16_t vhalves __attribute__((vector_size(4 * LANES)));
    vhalves halves = {0};
    UNROLLED for (int p = 0; p < PLANES; p++)
#if LANES == 8
        halves += (vhalves)_mm256_maddubs_epi16((__m256i)(codes >> 2 * p & 0x03030303),
                                                _mm256_set1_epi32(words[p * step]));
#else
        halves += (vhalves)(codes >> 2 * p & 0x00030003) * (vhalves)splat_int(words[p * step]);
#endif
    return sum + add_halves((vi)halves);
#endif
}

static bool prepare_for_rows(Matrix *matrix, const Weights *weights) {
    size_t width = ROW_VECTORS * LANES, outputs = round_up(matrix->outputs, width), runs = ceil_div(matrix->groups, 4);
    if (!(matrix->for_rows = calloc(1, bytes_for(outputs / LANES * runs)))) return false;
    uint32_t *words = aligned(matrix->for_rows); /* [outputs / width][runs][width] */
    for (size_t n = 0; n < outputs; n++)
        for (size_t g = 0; g < 4 * runs; g++)
            words[(n / width * runs + g / 4) * width + n % width] |= codes_at(weights, n, g) << g % 4 * 8;
    return true;
}

INLINE size_t row_scratch(size_t inputs) { return 2 * round_up(inputs, RUN) / LANES; }

static void row_product(const Matrix *matrix, const float *x, size_t inputs, float *y, vf *scratch) {
    size_t runs = ceil_div(inputs, RUN), vectors = runs * RUN / LANES;
    RowLevel *levels = (RowLevel *)(scratch + vectors);
    memcpy(scratch, x, inputs * sizeof(float));
    memset((float *)scratch + inputs, 0, (runs * RUN - inputs) * sizeof(float));

    vf peak = splat(SMALLEST_PEAK);
    for (size_t i = 0; i < vectors; i++) peak = larger(peak, magnitude(scratch[i]));
    float gain = LEVELS / largest_lane(peak);
    vi lane_totals = {0}, lane_squares = {0};
    for (size_t i = 0; i < vectors; i++) {
        vi level = ((vi *)scratch)[i] = nearest(scratch[i] * gain);
        lane_totals += level;
        lane_squares += level * level;
    }
    int32_t total = 0, squares = 0;
    for (int i = 0; i < LANES; i++) {
        total += lane_totals[i];
        squares += lane_squares[i];
    }
    for (size_t k = 0; k < runs * RUN; k += RUN)
        UNROLLED for (int i = 0; i < RUN; i++)
            levels[k + i % PLANES * PER_WORD + i / PLANES] = ((int32_t *)scratch)[k + i];

    vf factor = output_factor(matrix, splat_int(squares), inputs);
    const vi *codes = aligned(matrix->for_rows);
    for (size_t n = 0; n < matrix->outputs; n += ROW_VECTORS * LANES) {
        vi sums[ROW_VECTORS];
        vf values[ROW_VECTORS];
        UNROLLED for (int v = 0; v < ROW_VECTORS; v++) sums[v] = splat_int(-total);
        for (size_t run = 0; run < runs; run++)
            UNROLLED for (int v = 0; v < ROW_VECTORS; v++)
                sums[v] = add_run(sums[v], *codes++, (const Word *)levels + run * PLANES, 1);
        UNROLLED for (int v = 0; v < ROW_VECTORS; v++)
            values[v] = to_float(sums[v]) * factor + load(matrix->bias + n + v * LANES);
        memcpy(y + n, values, least(ROW_VECTORS * LANES, matrix->outputs - n) * sizeof(float));
    }
}
