/* The kernel for any processor. */
#include "jobs/workloads/rotate/kernels.h"

#include <math.h>

typedef double real;
#define KERNEL static inline
#define sine_and_cosine sincos

#include "jobs/workloads/rotate/kernel_body.h"

void rotate_scalar(const struct rows *rows)
{
    rotate_all(rows);
}
