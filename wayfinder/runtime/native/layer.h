/* A whole encoder layer for one sequence. */
#pragma once

/* One sequence's live tokens on their way through a layer. */
typedef struct {
    size_t tokens, tiles;
    size_t whole;     /* the tiles that are multiplied whole: all, or all but a last one with few tokens */
    uint32_t *places; /* [tiles * LANES]: the row of each lane */
    vf *x, *mixed;    /* [tiles][hidden] */
    vf *qkv;          /* [tiles][3][hidden] */
    vf *peaks;        /* [heads][3] */
    vf *rotary;       /* [head_size], for one tile */
    vf *inner;        /* [BLOCK][padded inner size] */
    vi *scratch;
} Work;

INLINE size_t block_at(const Work *work, size_t first) {
    return first < work->whole ? next_block(work->whole - first) : 1;
}

/* The product for the block of tiles that starts at `first`. */
static void apply(const Matrix *matrix, const Work *work, size_t first, const vf *x, size_t inputs, vf *y,
                  Ending ending) {
    if (first < work->whole) product(matrix, x, inputs, block_at(work, first), y, ending, work->scratch);
    else few_product(matrix, x, inputs, work->tokens % LANES, y, ending, work->scratch);
}

static void project(const Matrix *matrix, const Sequence *sequence, const Work *work) {
    const size_t hidden = sequence->hidden, size = sequence->head_size;
    memset(work->peaks, 0, 3 * hidden / size * sizeof(vf));
    for (size_t first = 0, tiles; first < work->tiles; first += tiles) {
        tiles = block_at(work, first);
        for (size_t t = first; t < first + tiles; t++)
            read_tile(work->x + t * hidden, sequence->x, work->places + t * LANES, hidden);
        apply(matrix, work, first, work->x + first * hidden, hidden, work->qkv + first * 3 * hidden, STORE);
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
        tiles = block_at(work, first);
        vf *x = work->x + first * hidden;
        apply(&matrices[OUT], work, first, work->mixed + first * hidden, hidden, x, ADD);
        apply(&matrices[UP], work, first, x, hidden, work->inner, SQUARED_RELU);
        apply(&matrices[DOWN], work, first, work->inner, matrices[UP].outputs, x, ADD);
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
    work.whole = tiles - (work.tokens - (tiles - 1) * LANES <= FEW_LANES && (tiles - 1) % GRAIN == 0);
    size_t scratch = head_scratch(tiles, size);
    for (int m = 0; m < MATRICES; m++)
        scratch = most(scratch, most(product_scratch(&matrices[m]), few_scratch(&matrices[m])));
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
