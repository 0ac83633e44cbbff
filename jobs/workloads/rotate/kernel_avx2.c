/* The kernel for AVX2. */
#include "jobs/workloads/rotate/kernels.h"

#ifdef __x86_64__
#include "common/compute/execution.h"

typedef double real __attribute__((vector_size(32), aligned(8), may_alias));
#define KERNEL SIMD_TARGET_AVX2 __attribute__((always_inline)) static inline

/* From glibc's libmvec, under the names that the x86-64 vector ABI gives them. */
SIMD_TARGET_AVX2 __attribute__((const)) real _ZGVdN4v_sin(real angle);
SIMD_TARGET_AVX2 __attribute__((const)) real _ZGVdN4v_cos(real angle);

KERNEL void sine_and_cosine(real angle, real *sine, real *cosine)
{
    *sine = _ZGVdN4v_sin(angle);
    *cosine = _ZGVdN4v_cos(angle);
}

#include "jobs/workloads/rotate/kernel_body.h"

SIMD_TARGET_AVX2 void rotate_avx2(const struct rows *rows)
{
    rotate_all(rows);
}
#endif
