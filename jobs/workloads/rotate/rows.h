/* A block of rows with one array per column, and the arithmetic to do on it. */
#ifndef CBM_ROTATE_ROWS_H
#define CBM_ROTATE_ROWS_H

#include <stdbool.h>
#include <stddef.h>

enum operation {
    MAKE_MATRICES,    /* phi theta -> R by rows */
    ROTATE_BY_ANGLES, /* phi theta x y z -> x y z */
    APPLY_MATRICES,   /* x y z, R by rows -> x y z */
    APPLY_ONE_MATRIX  /* x y z -> x y z */
};

enum {
    MOST_COLUMNS = 12,
    WIDEST_VECTOR = 8
};

/* Column c starts at `values + c * stride`. */
struct rows {
    double *values;
    size_t count;
    size_t stride; /* a multiple of WIDEST_VECTOR; what lies past `count` may be overwritten */
    enum operation operation;
    bool inverse;
    double matrix[9]; /* for APPLY_ONE_MATRIX */
};

static inline size_t rows_input_columns(const struct rows *rows)
{
    static const size_t counts[] = {2, 5, 12, 3};
    return counts[rows->operation];
}

static inline size_t rows_output_columns(const struct rows *rows)
{
    return rows->operation == MAKE_MATRICES ? 9 : 3;
}

/* The output follows the angles, if there are any. So a position replaces the old one, which is in
 * the cache already. */
static inline double *rows_output(const struct rows *rows)
{
    return rows->values + (rows->operation <= ROTATE_BY_ANGLES ? 2 * rows->stride : 0);
}

#endif
