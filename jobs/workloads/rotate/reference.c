/* The definition, one row at a time. The other backends are tested against it. */
#include "jobs/workloads/rotate/kernels.h"

#include <math.h>

struct matrix {
    double at[3][3];
};

static struct matrix matrix_of_track(double phi, double theta)
{
    double ct = cos(theta), st = sin(theta), cp = cos(phi), sp = sin(phi);
    return (struct matrix){{
        {ct * cp, ct * sp, -st},
        {-sp, cp, 0},
        {st * cp, st * sp, ct},
    }};
}

static struct matrix matrix_at(const double *elements, size_t stride)
{
    struct matrix r;
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j < 3; j++)
            r.at[i][j] = elements[(3 * i + j) * stride];
    return r;
}

static struct matrix transposed(struct matrix r)
{
    struct matrix t;
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j < 3; j++)
            t.at[i][j] = r.at[j][i];
    return t;
}

void rotate_reference(const struct rows *rows)
{
    const size_t stride = rows->stride;
    const enum operation operation = rows->operation;
    const double *in = rows->values;
    double *out = rows_output(rows);
    for (size_t row = 0; row < rows->count; row++, in++, out++) {
        struct matrix r = operation == APPLY_ONE_MATRIX ? matrix_at(rows->matrix, 1)
                          : operation == APPLY_MATRICES ? matrix_at(in + 3 * stride, stride)
                                                        : matrix_of_track(in[0], in[stride]);
        if (rows->inverse)
            r = transposed(r);
        if (operation == MAKE_MATRICES) {
            for (size_t i = 0; i < 9; i++)
                out[i * stride] = r.at[i / 3][i % 3];
            continue;
        }
        double x = out[0], y = out[stride], z = out[2 * stride];
        for (size_t i = 0; i < 3; i++)
            out[i * stride] = r.at[i][0] * x + r.at[i][1] * y + r.at[i][2] * z;
    }
}
