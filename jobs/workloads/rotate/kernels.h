/* The arithmetic on the CPU. Each function fills the output columns of a block. */
#ifndef CBM_ROTATE_KERNELS_H
#define CBM_ROTATE_KERNELS_H

#include "jobs/workloads/rotate/rows.h"

void rotate_reference(const struct rows *rows);

void rotate_scalar(const struct rows *rows);
void rotate_avx2(const struct rows *rows);
void rotate_avx512(const struct rows *rows);

#endif
