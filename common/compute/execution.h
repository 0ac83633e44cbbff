/* How a program computes: its backend, vector level and threads. */
#ifndef CBM_COMMON_COMPUTE_EXECUTION_H
#define CBM_COMMON_COMPUTE_EXECUTION_H

#include "common/arguments.h"

enum backend_kind {
    BACKEND_AUTO,
    BACKEND_REFERENCE,
    BACKEND_CPU,
    BACKEND_CUDA
};
enum simd_level {
    SIMD_AUTO,
    SIMD_AVX512,
    SIMD_AVX2,
    SIMD_NONE
};
enum {
    MAX_THREADS = 1024
};

/* Indexed by the enumerations above; each ends with NULL. */
extern const char *const backend_names[], *const simd_names[];

/* What a function may use once its level is available. */
#define SIMD_TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define SIMD_TARGET_AVX512                                                                         \
    __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma,bmi,bmi2,popcnt")))

/* Rows for a table of options. `promise` ends the help of --backend, and may be "". */
// clang-format off
#define EXECUTION_OPTIONS(promise)                                                                 \
    {"backend", "BACKEND", "auto (the default), reference, cpu or cuda" promise, 0},               \
    {"simd", "LEVEL", "auto (the default), avx512, avx2 or none", 0},                              \
    {"threads", "N", "default: OMP_NUM_THREADS, else the CPUs that the process may use", 0}
// clang-format on

/* Zero asks for the defaults. */
struct execution {
    enum backend_kind backend;
    enum simd_level simd;
    int threads;
};

int execution_parse(struct execution *execution, const struct arguments *arguments,
                    struct error *error);

/* Replaces the defaults of `simd` and `threads` by what will run. BACKEND_AUTO becomes BACKEND_CPU,
 * so a program that prefers a GPU says so first. Fails if the processor lacks the level. */
int execution_settle(struct execution *execution, struct error *error);

/* The threads that run if `wanted` are asked for; 0 asks for OpenMP's default. */
int execution_threads(int wanted);

/* Whether this processor can run that level. */
bool simd_is_available(enum simd_level level);

#endif
