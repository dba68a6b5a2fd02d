/* The two ops, for the vector width that the including path chose. */
#pragma once

#include "vector.h"

#include "tiles.h"

#include "attention.h"
#include "product_row.h"
#if LANES == 16
#include "product_dot.h"
#else
#include "product_table.h"
#endif

enum { FEW_ROWS = 4 }; /* Up to here, row by row beats a tile that is mostly empty. */

static bool prepare(Matrix *matrix, const Weights *weights, bool for_rows) {
    matrix->outputs = weights->outputs;
    matrix->groups = weights->groups;
    matrix->scale = weights->scale;
    if (!(matrix->bias = calloc(round_up(weights->outputs, ROW_VECTORS * LANES), sizeof(float)))) return false;
    memcpy(matrix->bias, weights->bias, weights->outputs * sizeof(float));
    return prepare_for_tiles(matrix, weights) && (!for_rows || prepare_for_rows(matrix, weights));
}

/* How many of the remaining tiles to take next. A tile left alone at the end would run at a lower rate. */
INLINE size_t next_block(size_t remaining) { return remaining == BLOCK + 1 && BLOCK > 2 ? BLOCK - 1 : least(remaining, BLOCK); }

static bool linear(const Matrix *matrix, const float *x, size_t rows, size_t inputs, float *y) {
    const size_t outputs = matrix->outputs;
    const size_t for_tiles = BLOCK * (padded(inputs) + padded(outputs)) + product_scratch(matrix);
    void *memory = malloc(bytes_for(rows <= FEW_ROWS ? row_scratch(inputs) : for_tiles));
    if (!memory) return false;
    vf *in = aligned(memory);
    if (rows <= FEW_ROWS) {
        for (size_t row = 0; row < rows; row++) row_product(matrix, x + row * inputs, inputs, y + row * outputs, in);
    } else {
        vf *out = in + BLOCK * padded(inputs);
        for (size_t first = 0, tiles; first < rows; first += tiles * LANES) {
            uint32_t places[BLOCK * LANES];
            for (size_t i = 0; i < BLOCK * LANES; i++) places[i] = least(i, rows - first - 1);
            tiles = next_block(ceil_div(rows - first, LANES));
            for (size_t t = 0; t < tiles; t++) {
                memset(in + t * padded(inputs) + inputs, 0, (padded(inputs) - inputs) * sizeof(vf));
                read_tile(in + t * padded(inputs), x + first * inputs, places + t * LANES, inputs);
            }
            product(matrix, in, inputs, tiles, out, STORE, (vi *)(out + BLOCK * padded(outputs)));
            for (size_t t = 0; t < tiles; t++)
                write_tile(out + t * padded(outputs), y + first * outputs, places + t * LANES, outputs);
        }
    }
    free(memory);
    return true;
}

/* One sequence's live tokens on their way through a layer. */
typedef struct {
    size_t tokens, tiles;
    uint32_t *places; /* [tiles * LANES]: the row of each lane */
    vf *x, *mixed;    /* [tiles][hidden] */
    vf *qkv;          /* [tiles][3][hidden] */
    vf *peaks;        /* [heads][3] */
    vf *rotary;       /* [head_size], for one tile */
    vf *inner;        /* [BLOCK][padded inner size] */
    vi *scratch;
} Work;

static void project(const Matrix *matrix, const Sequence *sequence, const Work *work) {
    const size_t hidden = sequence->hidden, size = sequence->head_size;
    memset(work->peaks, 0, 3 * hidden / size * sizeof(vf));
    for (size_t first = 0, tiles; first < work->tiles; first += tiles) {
        tiles = next_block(work->tiles - first);
        for (size_t t = first; t < first + tiles; t++)
            read_tile(work->x + t * hidden, sequence->x, work->places + t * LANES, hidden);
        product(matrix, work->x + first * hidden, hidden, tiles, work->qkv + first * 3 * hidden, STORE, work->scratch);
        for (size_t t = first; t < first + tiles; t++) {
            read_tile(work->rotary, sequence->cos, work->places + t * LANES, size / 2);
            read_tile(work->rotary + size / 2, sequence->sin, work->places + t * LANES, size / 2);
            vf *q = work->qkv + t * 3 * hidden, *peaks = work->peaks;
            for (size_t f = 0; f < hidden; f += size, peaks += 3) {
                peaks[0] = larger(peaks[0], rotate(q + f, work->rotary, size / 2));
                peaks[1] = larger(peaks[1], rotate(q + hidden + f, work->rotary, size / 2));
                peaks[2] = larger(peaks[2], peak_of(q + 2 * hidden + f, size));
            }
        }
    }
}

static void feed_forward(const Matrix matrices[MATRICES], const Sequence *sequence, const Work *work) {
    const size_t hidden = sequence->hidden;
    for (size_t first = 0, tiles; first < work->tiles; first += tiles) {
        tiles = next_block(work->tiles - first);
        vf *x = work->x + first * hidden;
        product(&matrices[OUT], work->mixed + first * hidden, hidden, tiles, x, ADD, work->scratch);
        product(&matrices[UP], x, hidden, tiles, work->inner, SQUARED_RELU, work->scratch);
        product(&matrices[DOWN], work->inner, matrices[UP].outputs, tiles, x, ADD, work->scratch);
        for (size_t t = 0; t < tiles; t++)
            write_tile(x + t * hidden, sequence->y, work->places + (first + t) * LANES, hidden);
    }
}

static bool layer(const Matrix matrices[MATRICES], const Sequence *sequence) {
    const size_t hidden = sequence->hidden, size = sequence->head_size, inner = padded(matrices[UP].outputs);
    Work work = {0};
    for (size_t i = 0; i < sequence->tokens; i++) {
        if (sequence->mask[i]) work.tokens++;
        else memset(sequence->y + i * hidden, 0, hidden * sizeof(float));
    }
    if (!work.tokens) return true;
    const size_t tiles = work.tiles = ceil_div(work.tokens, LANES);
    size_t scratch = head_scratch(tiles, size);
    for (int m = 0; m < MATRICES; m++)
        if (product_scratch(&matrices[m]) > scratch) scratch = product_scratch(&matrices[m]);
    void *memory = malloc(bytes_for(tiles + 5 * tiles * hidden + 3 * hidden / size + size + BLOCK * inner + scratch));
    if (!memory) return false;
    work.places = aligned(memory);
    work.x = (vf *)work.places + tiles;
    work.mixed = work.x + tiles * hidden;
    work.qkv = work.mixed + tiles * hidden;
    work.peaks = work.qkv + 3 * tiles * hidden;
    work.rotary = work.peaks + 3 * hidden / size;
    work.inner = work.rotary + size;
    work.scratch = (vi *)(work.inner + BLOCK * inner);

    size_t lane = 0;
    for (size_t i = 0; i < sequence->tokens; i++)
        if (sequence->mask[i]) work.places[lane++] = i;
    for (; lane < tiles * LANES; lane++) work.places[lane] = work.places[lane - 1];

    project(&matrices[QKV], sequence, &work);
    for (size_t f = 0; f < hidden; f += size)
        attend(sequence, work.tokens, work.qkv + f, work.peaks + 3 * f / size, work.mixed + f, work.scratch);
    feed_forward(matrices, sequence, &work);
    free(memory);
    return true;
}
