/* Between rows, as ONNX holds them, and tiles. */
#pragma once

/* Features are padded with zeros to a multiple of this, so that the kernels have no ragged ends. */
enum { FEATURE_UNIT = 8 };

INLINE size_t padded(size_t features) { return round_up(features, FEATURE_UNIT); }

INLINE void transpose(vf square[LANES]) {
    UNROLLED for (int width = 1; width < LANES; width *= 2) {
        vf zipped[LANES];
        UNROLLED for (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = SHUFFLE(square[i], square[i + LANES / 2], ZIP_LOW);
            zipped[2 * i + 1] = SHUFFLE(square[i], square[i + LANES / 2], ZIP_HIGH);
        }
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = zipped[i];
    }
}

/* Lane i of the tile is row `rows[i]` of `x`. */
static void read_tile(vf *tile, const float *x, const uint32_t rows[LANES], size_t width) {
    size_t f = 0;
    for (; f + LANES <= width; f += LANES) {
        vf square[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = load(x + rows[i] * width + f);
        transpose(square);
        UNROLLED for (int i = 0; i < LANES; i++) tile[f + i] = square[i];
    }
    for (; f < width; f++)
        for (int i = 0; i < LANES; i++) tile[f][i] = x[rows[i] * width + f];
}

static void write_tile(const vf *tile, float *y, const uint32_t rows[LANES], size_t width) {
    size_t f = 0;
    for (; f + LANES <= width; f += LANES) {
        vf square[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = tile[f + i];
        transpose(square);
        UNROLLED for (int i = 0; i < LANES; i++) memcpy(y + rows[i] * width + f, &square[i], sizeof(vf));
    }
    for (; f < width; f++)
        for (int i = 0; i < LANES; i++) y[rows[i] * width + f] = tile[f][i];
}

/* What a product does with each output while it is still in a register. */
typedef enum { STORE, ADD, SQUARED_RELU } Ending;

INLINE void finish(vf *y, vi sum, vf factor, float bias, Ending ending) {
    vf value = to_float(sum) * factor + bias;
    if (ending == ADD) value = *y + value;
    if (ending == SQUARED_RELU) {
        value = larger(value, splat(0));
        value = value * value;
    }
    *y = value;
}

/* The byte of four weights, or of four zeros past the matrix's edge. */
INLINE unsigned codes_at(const Weights *weights, size_t output, size_t group) {
    bool inside = output < weights->outputs && group < weights->groups;
    return inside ? weights->packed[output * weights->groups + group] : 0x55;
}
