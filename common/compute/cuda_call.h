/* Checked calls of the CUDA runtime, for C and CUDA files. */
#ifndef CBM_COMMON_COMPUTE_CUDA_CALL_H
#define CBM_COMMON_COMPUTE_CUDA_CALL_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "common/compute/gpu.h"

/* Leaves a function that returns cudaError_t with the error of a call. */
#define CUDA_TRY(call)                                                                             \
    do {                                                                                           \
        cudaError_t cuda_try_status = (call);                                                      \
        if (cuda_try_status != cudaSuccess)                                                        \
            return cuda_try_status;                                                                \
    } while (0)

/* Returns 0 for a success, else -1 with the device, the cause and a remedy in `error`. */
int gpu_check(const struct gpu *gpu, cudaError_t status, struct error *error);

#ifdef __cplusplus
}
#endif

#endif
