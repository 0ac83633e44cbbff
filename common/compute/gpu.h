/* Finds a usable GPU. A build without nvcc has gpu_absent.c here, which finds none. */
#ifndef CBM_COMMON_COMPUTE_GPU_H
#define CBM_COMMON_COMPUTE_GPU_H

#include "common/error.h"

struct gpu {
    int number; /* CUDA's, among those visible */
    char name[256];
};

/* Returns how many are visible, or -1 with ERROR_UNAVAILABLE and the reason why none is. */
int gpu_count(struct error *error);

/* Makes the GPU of that `number` this thread's, and fills in its name. */
int gpu_open(struct gpu *gpu, struct error *error);

#endif
