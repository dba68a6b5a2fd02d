/* Vectors of 128 bits: NEON on Arm, and elsewhere whatever the compiler makes of them. */
#include "kernel.h"

#ifdef __aarch64__
#include <arm_neon.h>
#define NAME "neon"
#else
#define NAME "portable"
#endif

#define LANES 4
#include "ops.h"

const Path path_portable = {NAME, prepare, linear, layer};
