/* The product for the first few lanes of one tile, where a sequence ends. It multiplies as for single rows, and so
 * spends nothing on the spare lanes, which only repeat the last token's result. */
#pragma once

enum { FEW_LANES = LANES > 4 ? 4 : 2 }; /* Up to here, this is faster than the product for tiles. */

INLINE size_t few_scratch(const Matrix *matrix) { return ceil_div(matrix->groups, 4) * PLANES; }

/* Writes the words of one run, of which `width` inputs exist, and adds up the levels and their squares. */
INLINE void round_run(const vf *x, int width, vf gain, vi *words, vi *total, vi *squares) {
    const int bits = 32 / PER_WORD;
    UNROLLED for (int p = 0; p < PLANES; p++) {
        vi word = {0};
        UNROLLED for (int i = 0; i < width / PLANES; i++) {
            vi level = nearest(x[i * PLANES + p] * gain);
            *total += level;
            *squares += level * level;
            word |= shift_up(level & ((1 << bits) - 1), bits * i);
        }
        words[p] = word;
    }
}

/* `lanes` is a constant at each call, so that the sums live in registers. */
INLINE void multiply_few(const Matrix *matrix, const vi *rounded, vi total, vf factor, int lanes, vf *y,
                         Ending ending) {
    const size_t runs = ceil_div(matrix->groups, 4), outputs = padded(matrix->outputs);
    const vi *codes = aligned(matrix->for_rows);
    const float *bias = matrix->bias;
    for (size_t n = 0; n < outputs;) {
        vi sums[FEW_LANES][ROW_VECTORS] = {{{0}}}, found[ROW_VECTORS][FEW_LANES];
        for (size_t run = 0; run < runs; run++, codes += ROW_VECTORS)
            UNROLLED for (int v = 0; v < ROW_VECTORS; v++) UNROLLED for (int t = 0; t < lanes; t++)
                sums[t][v] = add_run(sums[t][v], codes[v], (const Word *)(rounded + run * PLANES) + t, LANES);
        UNROLLED for (int v = 0; v < ROW_VECTORS; v++) UNROLLED for (int t = 0; t < lanes; t++)
            found[v][t] = sums[t][v];
        for (int v = 0; v < ROW_VECTORS && n < outputs; v++, n += LANES) {
            vf square[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) square[i] = (vf)found[v][least(i, lanes - 1)];
            transpose(square);
            UNROLLED for (int i = 0; i < LANES; i++)
                if (i < FEATURE_UNIT || n + FEATURE_UNIT < outputs)
                    finish(y + n + i, (vi)square[i] - total, factor, bias[n + i], ending);
        }
    }
}

static void few_product(const Matrix *matrix, const vf *x, size_t inputs, size_t lanes, vf *y, Ending ending,
                        vi *scratch) {
    const vf gain = LEVELS / peak_of(x, padded(inputs));
    vi total = {0}, squares = {0}, *words = scratch;
    size_t k = 0;
    for (; k + FEATURE_UNIT < inputs; k += RUN, words += PLANES) round_run(x + k, RUN, gain, words, &total, &squares);
    if (k < inputs) round_run(x + k, FEATURE_UNIT, gain, words, &total, &squares);
    const vf factor = output_factor(matrix, squares, inputs);
    if (lanes == 1) multiply_few(matrix, scratch, total, factor, 1, y, ending);
    else if (lanes == 2) multiply_few(matrix, scratch, total, factor, 2, y, ending);
    else multiply_few(matrix, scratch, total, factor, FEW_LANES, y, ending);
}
