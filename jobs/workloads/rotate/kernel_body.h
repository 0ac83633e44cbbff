/* The arithmetic of every vector level and of the GPU. The file that includes this one defines:
 *
 *   real                          a double, or a vector of them that may alias doubles
 *   KERNEL                        the attributes of a function
 *   sine_and_cosine(a, &s, &c)
 */
#include "jobs/workloads/rotate/rows.h"

/* Keeps the matrix in registers. nvcc does so by itself. */
#ifdef __CUDACC__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 9")
#endif

KERNEL void find_matrix(const struct rows *rows, const real *in, size_t stride, real r[9])
{
    const real zero = {0};
    if (rows->operation == APPLY_ONE_MATRIX) {
        UNROLLED
        for (size_t i = 0; i < 9; i++)
            r[i] = zero + rows->matrix[i];
    } else if (rows->operation == APPLY_MATRICES) {
        UNROLLED
        for (size_t i = 0; i < 9; i++)
            r[i] = in[(3 + i) * stride];
    } else {
        real sp, cp, st, ct;
        sine_and_cosine(in[0], &sp, &cp);
        sine_and_cosine(in[stride], &st, &ct);
        r[0] = ct * cp, r[1] = ct * sp, r[2] = -st;
        r[3] = -sp, r[4] = cp, r[5] = zero;
        r[6] = st * cp, r[7] = st * sp, r[8] = ct;
    }
}

KERNEL void exchange(real *a, real *b)
{
    real kept = *a;
    *a = *b;
    *b = kept;
}

/* Does the rows that one `real` holds. `in` and `out` point into the first columns, and `stride`
 * counts reals. */
KERNEL void rotate_at(const struct rows *rows, const real *in, real *out, size_t stride)
{
    real r[9];
    find_matrix(rows, in, stride, r);
    if (rows->inverse) {
        exchange(&r[1], &r[3]);
        exchange(&r[2], &r[6]);
        exchange(&r[5], &r[7]);
    }
    if (rows->operation == MAKE_MATRICES) {
        UNROLLED
        for (size_t i = 0; i < 9; i++)
            out[i * stride] = r[i];
        return;
    }
    real x = out[0], y = out[stride], z = out[2 * stride];
    out[0] = r[0] * x + r[1] * y + r[2] * z;
    out[stride] = r[3] * x + r[4] * y + r[5] * z;
    out[2 * stride] = r[6] * x + r[7] * y + r[8] * z;
}

#ifndef __CUDACC__
/* The last vector runs past the last row, so a row's result never depends on its place. */
KERNEL void rotate_all(const struct rows *rows)
{
    const size_t lanes = sizeof(real) / sizeof *rows->values;
    const real *in = (const real *)rows->values;
    real *out = (real *)rows_output(rows);
    const struct rows constants = *rows;
    for (size_t i = 0; i * lanes < constants.count; i++)
        rotate_at(&constants, in + i, out + i, constants.stride / lanes);
}
#endif
