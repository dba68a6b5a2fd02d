/* The two ops, for the vector width that the including path chose. */
#pragma once

#include "vector.h"

#include "tiles.h"

#include "attention.h"
#include "product_row.h"

#include "product_few.h"
#if LANES == 16
#include "product_dot.h"
#else
#include "product_table.h"
#endif

#include "layer.h"

enum { FEW_ROWS = LANES > 4 ? 3 : 1 }; /* Up to here, row by row beats a tile that is mostly empty. */

static bool prepare(Matrix *matrix, const Weights *weights) {
    matrix->outputs = weights->outputs;
    matrix->groups = weights->groups;
    matrix->scale = weights->scale;
    if (!(matrix->bias = calloc(round_up(weights->outputs, ROW_VECTORS * LANES), sizeof(float)))) return false;
    memcpy(matrix->bias, weights->bias, weights->outputs * sizeof(float));
    return prepare_for_tiles(matrix, weights) && prepare_for_rows(matrix, weights);
}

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
