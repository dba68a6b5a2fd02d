/* Attention in int8 for one head of one sequence. Queries are in the lanes; keys and values are broadcast to them.
 *
 * A word holds DEPTH small integers: four bytes for VNNI, two halves for AVX2, and elsewhere one float, in which these
 * sums are just as exact.
 */
#pragma once

#define SQUARINGS 8
#define ATTENTION_LEVELS 255.0f
#define SMALLEST_BASE (1.0f - 8.0f / (1 << SQUARINGS))

#if LANES == 16
enum { DEPTH = 4, SPAN = 8 }; /* SPAN: keys, or features of the values, in registers at once. */
typedef int8_t Level;
typedef vi vsum;
INLINE vsum add_products(vsum sum, vi positive, vi any) { return dot_bytes(sum, positive, any); }
INLINE vf sum_to_float(vsum sum) { return to_float(sum); }
#elif LANES == 8
enum { DEPTH = 2, SPAN = 4 };
typedef int16_t Level;
typedef vi vsum;
INLINE vsum add_products(vsum sum, vi a, vi b) { return sum + (vi)_mm256_madd_epi16((__m256i)a, (__m256i)b); }
INLINE vf sum_to_float(vsum sum) { return to_float(sum); }
#else
enum { DEPTH = 1, SPAN = 4 };
typedef float Level;
typedef vf vsum;
#ifdef __aarch64__
INLINE vsum add_products(vsum sum, vi a, vi b) { return vfmaq_f32(sum, (vf)a, (vf)b); }
#else
INLINE vsum add_products(vsum sum, vi a, vi b) { return sum + (vf)a * (vf)b; }
#endif
INLINE vf sum_to_float(vsum sum) { return sum; }
#endif

typedef Level vlevels __attribute__((vector_size(LANES * sizeof(Level)), may_alias));

/* One word from DEPTH whole numbers, none of them negative. */
INLINE vi pack_word(const vi *levels) {
    if (DEPTH == 1) return (vi)to_float(levels[0]);
    vi word = levels[0];
    UNROLLED for (int i = 1; i < DEPTH; i++) word += shift_up(levels[i], 32 / DEPTH * i);
    return word;
}

/* One word from DEPTH features: each level plus 128 in a byte, or plus 32768 in a half, if `raised`. */
INLINE vi round_word(const vf *x, float gain, bool raised) {
    vi levels[DEPTH];
    UNROLLED for (int i = 0; i < DEPTH; i++) levels[i] = nearest(x[i] * gain);
    /* Adding the sign bits undoes the borrows of negative levels. */
    int32_t signs = (int32_t)(DEPTH == 4 ? 0x80808080 : DEPTH == 2 ? 0x80008000 : 0);
    return (pack_word(levels) + signs) ^ (raised ? 0 : signs);
}

typedef struct {
    size_t tokens, tiles, size; /* live tokens; tiles that hold them; features of the head */
    vi *queries;                /* [tiles][size / DEPTH] */
    vi *keys;                   /* [size / DEPTH][tiles] */
    vlevels *values;            /* [size][tiles] */
    vf *scores;                 /* [tiles * LANES][2] */
    vi *shares;                 /* [2][tiles * LANES / DEPTH] */
    float slope, value_gain;
} Head;

INLINE size_t head_scratch(size_t tiles, size_t size) { return 3 * tiles * size / DEPTH + 4 * tiles * LANES; }

/* Rotates the features in place by their tokens' positions, and returns their peak. */
INLINE vf rotate(vf *x, const vf *rotary, size_t half) {
    vf peaks[2] = {splat(SMALLEST_PEAK)};
    for (size_t i = 0; i < half; i++) {
        vf low = x[i], high = x[half + i], cos = rotary[i], sin = rotary[half + i];
        peaks[0] = larger(peaks[0], magnitude(x[i] = low * cos - high * sin));
        peaks[1] = larger(peaks[1], magnitude(x[half + i] = high * cos + low * sin));
    }
    return larger(peaks[0], peaks[1]);
}

/* `qkv` points at the head's queries within [tiles][3][hidden]; `peaks` are those of its queries, keys and values. */
static void round_head(Head *head, const vf *qkv, size_t hidden, const vf peaks[3]) {
    const size_t tiles = head->tiles, size = head->size;
    float gains[3];
    for (int i = 0; i < 3; i++) gains[i] = LEVELS / largest_lane(peaks[i]);
    head->slope = 1.0f / (1 << SQUARINGS) / sqrtf((float)size) / (gains[0] * gains[1]);
    head->value_gain = gains[2];
    vi *queries = head->queries, *keys = head->keys;
    vlevels *values = head->values;
    for (size_t t = 0; t < tiles; t++, qkv += 3 * hidden) {
        for (size_t w = 0; w < size / DEPTH; w++) *queries++ = round_word(qkv + w * DEPTH, gains[0], false);
        /* VNNI wants one side unsigned. Raising the keys moves a query's scores alike, which softmax ignores. */
        for (size_t w = 0; w < size / DEPTH; w++)
            keys[w * tiles + t] = round_word(qkv + hidden + w * DEPTH, gains[1], DEPTH == 4);
        for (size_t f = 0; f < size; f++)
            values[f * tiles + t] = __builtin_convertvector(nearest(qkv[2 * hidden + f] * gains[2]), vlevels);
    }
}

#define EACH_TILE UNROLLED for (int t = 0; t < count; t++)
#define EACH_IN_SPAN UNROLLED for (int s = 0; s < SPAN; s++)

/* Writes the scores of `count` tiles of queries, and the best of each query's. */
INLINE void score(const Head *head, size_t first, const int count, vf best[2]) {
    const size_t words = head->size / DEPTH, stride = head->tiles * LANES, tokens = head->tokens;
    const vi *queries = head->queries + first * words;
    vf *scores = head->scores;
    EACH_TILE best[t] = splat(-INFINITY);
    for (size_t key = 0; key < tokens; key += SPAN) {
        const Word *keys = (const Word *)head->keys + key;
        vsum sums[2][SPAN];
        EACH_IN_SPAN EACH_TILE sums[t][s] = (vsum){0};
        for (size_t w = 0; w < words; w++, keys += stride)
            EACH_IN_SPAN EACH_TILE sums[t][s] = add_products(sums[t][s], splat_int(keys[s]), queries[t * words + w]);
        EACH_IN_SPAN EACH_TILE best[t] = larger(best[t], scores[2 * (key + s) + t] = sum_to_float(sums[t][s]));
    }
}

/* Turns one tile's scores into whole-numbered shares of attention, and returns their sum. */
INLINE vf share(const Head *head, vf *scores, vf best, vi *shares) {
    const size_t tokens = head->tokens;
    const float slope = head->slope;
    for (size_t key = tokens; key % SPAN; key++) scores[2 * key] = splat(-INFINITY);
    vi total = {0};
    for (size_t key = 0; key < tokens; key += SPAN) {
        vf base[SPAN];
        vi levels[SPAN];
        EACH_IN_SPAN base[s] = larger((scores[2 * (key + s)] - best) * slope + 1.0f, splat(SMALLEST_BASE));
        UNROLLED for (int i = 0; i < SQUARINGS; i++) EACH_IN_SPAN base[s] *= base[s];
        EACH_IN_SPAN total += levels[s] = nearest(base[s] * ATTENTION_LEVELS);
        UNROLLED for (int s = 0; s < SPAN; s += DEPTH) *shares++ = pack_word(levels + s);
    }
    return to_float(total);
}

/* `count`, 1 or 2, is a constant at each call. `mixed` points at the head's features within [tiles][hidden]. */
INLINE void attend_tiles(const Head *head, size_t first, const int count, vf *mixed, size_t hidden) {
    const size_t stride = head->tiles * LANES / DEPTH, words = ceil_div(head->tokens, DEPTH);
    vi *shares = head->shares;
    vf best[2], factor[2];
    score(head, first, count, best);
    EACH_TILE factor[t] = 1.0f / (share(head, head->scores + t, best[t], shares + t * stride) * head->value_gain);
    for (size_t f = 0; f < head->size; f += SPAN) {
        const Word *values = (const Word *)head->values + f * stride;
        vsum sums[2][SPAN];
        EACH_IN_SPAN EACH_TILE sums[t][s] = (vsum){0};
        for (size_t w = 0; w < words; w++)
            EACH_IN_SPAN EACH_TILE
                sums[t][s] = add_products(sums[t][s], shares[t * stride + w], splat_int(values[s * stride + w]));
        EACH_IN_SPAN EACH_TILE mixed[(first + t) * hidden + f + s] = sum_to_float(sums[t][s]) * factor[t];
    }
}

/* The spare lanes of the last tile must repeat a live token, so that they change no peak and no best score. */
static void attend(const Sequence *sequence, size_t tokens, const vf *qkv, const vf peaks[3], vf *mixed, vi *scratch) {
    Head head = {.tokens = tokens, .tiles = ceil_div(tokens, LANES), .size = sequence->head_size, .queries = scratch};
    size_t part = head.tiles * head.size / DEPTH, tile = 0;
    head.keys = scratch + part;
    head.values = (vlevels *)(scratch + 2 * part);
    head.scores = (vf *)(scratch + 3 * part);
    head.shares = (vi *)(head.scores + 2 * head.tiles * LANES);
    round_head(&head, qkv, sequence->hidden, peaks);
    for (; tile + 2 <= head.tiles; tile += 2) attend_tiles(&head, tile, 2, mixed, sequence->hidden);
    if (tile < head.tiles) attend_tiles(&head, tile, 1, mixed, sequence->hidden);
}
