/* Runs the kernels with no ONNX Runtime, for the sanitizers and for emulated CPUs.
 *
 * It reads calls from standard input until that ends, and writes each path's output for each. An array is its size in
 * bytes and then its bytes, and gets an allocation of exactly that size.
 */
#include <stdio.h>

#include "kernel.h"

static void *owned[16];
static size_t owned_count;

static size_t number(void) {
    uint64_t value;
    if (fread(&value, sizeof value, 1, stdin) != 1) exit(0);
    return value;
}

static void *array(void) {
    size_t size = number();
    void *data = owned[owned_count++] = malloc(size);
    if (fread(data, 1, size, stdin) != size) abort();
    return data;
}

static void call(void) {
    size_t count = number(), rows = number(), inputs = number(), head_size = number(), positions = number();
    Sequence sequence = {.x = array(), .tokens = rows, .hidden = inputs, .head_size = head_size};
    if (count == MATRICES) {
        sequence.mask = array();
        sequence.cos = array();
        sequence.sin = sequence.cos + positions * head_size / 2;
    }
    Weights weights[MATRICES];
    for (size_t m = 0; m < count; m++) {
        weights[m].outputs = number();
        weights[m].groups = number();
        weights[m].packed = array();
        weights[m].scale = *(float *)array();
        weights[m].bias = array();
    }
    size_t outputs = rows * weights[count - 1].outputs;
    const Path *path;
    for (size_t i = 0; (path = path_at(i)); i++) {
        Matrix matrices[MATRICES] = {{0}};
        float *y = sequence.y = malloc(outputs * sizeof(float));
        for (size_t m = 0; m < count; m++)
            if (!path->prepare(&matrices[m], &weights[m])) abort();
        bool done = count == 1 ? path->linear(matrices, sequence.x, rows, inputs, y) : path->layer(matrices, &sequence);
        if (!done) abort();
        printf("%s\n", path->name);
        fwrite(y, sizeof(float), outputs, stdout);
        for (size_t m = 0; m < count; m++) release_matrix(&matrices[m]);
        free(y);
    }
    printf("\n");
    fflush(stdout);
    while (owned_count) free(owned[--owned_count]);
}

int main(void) {
    for (;;) call();
}
