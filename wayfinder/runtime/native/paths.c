/* Chooses the kernels for the CPU at run time. */
#include "kernel.h"

#ifdef __x86_64__
#include <cpuid.h>

enum { VNNI = 1 << 11, AMD = 0x68747541 /* "Auth", as in AuthenticAMD */, SAVES_AVX = 0x06, SAVES_AVX512 = 0xe6 };

/* By CPUID, since `__builtin_cpu_supports` needs a runtime library that Clang does not link on Windows. */
static size_t x86_paths(const Path **paths) {
    unsigned top, vendor, a, b, c, d, saved;
    __cpuid(0, top, vendor, c, d);
    __cpuid(1, a, b, c, d);
    if (top < 7 || !(c & bit_OSXSAVE)) return 0;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0)); /* The registers that the operating system preserves. */
    __cpuid_count(7, 0, a, b, c, d);
    const unsigned avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL;
    size_t count = 0;
    if ((saved & SAVES_AVX512) == SAVES_AVX512 && (b & avx512) == avx512 && (c & VNNI)) {
        /* Intel's cores have two 512-bit pipes in all, so none is idle for the pairing's additions. */
        paths[count++] = vendor == AMD ? &path_avx512_paired : &path_avx512;
        paths[count++] = vendor == AMD ? &path_avx512 : &path_avx512_paired;
    }
    if ((saved & SAVES_AVX) == SAVES_AVX && (b & bit_AVX2)) paths[count++] = &path_avx2;
    return count;
}
#endif

const Path *path_at(size_t index) {
    const Path *paths[4];
    size_t count = 0;
#ifdef __x86_64__
    count = x86_paths(paths);
#endif
    paths[count++] = &path_portable;
    return index < count ? paths[index] : NULL;
}

const Path *chosen_path(void) {
    const char *name = getenv("WAYFINDER_KERNEL");
    const Path *path;
    for (size_t i = 0; (path = path_at(i)); i++)
        if (!name || !*name || !strcmp(name, path->name)) break;
    return path;
}

EXPORT const char *wayfinder_path_name(size_t index) {
    const Path *path = path_at(index);
    return path ? path->name : NULL;
}

void release_matrix(Matrix *matrix) {
    free(matrix->bias);
    free(matrix->for_tiles);
    free(matrix->for_rows);
    free(matrix->offsets);
}
