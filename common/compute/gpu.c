#include "common/compute/cuda_call.h"

#include <stdbool.h>
#include <stdio.h>

int gpu_count(struct error *error)
{
    int visible = 0, driver = 0;
    cudaError_t status = cudaGetDeviceCount(&visible);
    if (status == cudaSuccess && visible > 0)
        return visible;
    bool has_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
    error_set(error, ERROR_UNAVAILABLE, "--backend cuda: %s",
              has_driver ? cudaGetErrorString(status) : "this machine has no NVIDIA driver");
    return error_remedy(error, "in a Slurm job ask for a GPU; or use --backend cpu");
}

static cudaError_t start(struct gpu *gpu)
{
    struct cudaDeviceProp properties;
    CUDA_TRY(cudaGetDeviceProperties(&properties, gpu->number));
    snprintf(gpu->name, sizeof gpu->name, "%s", properties.name);
    return cudaSetDevice(gpu->number);
}

int gpu_open(struct gpu *gpu, struct error *error)
{
    return gpu_count(error) < 0 ? -1 : gpu_check(gpu, start(gpu), error);
}

int gpu_check(const struct gpu *gpu, cudaError_t status, struct error *error)
{
    if (status == cudaSuccess)
        return 0;
    error_set(error, ERROR_UNAVAILABLE, "GPU %d (%s): %s", gpu->number, gpu->name,
              cudaGetErrorString(status));
    return error_remedy(error, status == cudaErrorMemoryAllocation
                                   ? "free its memory, or use --backend cpu"
                                   : "use another GPU, or --backend cpu");
}
