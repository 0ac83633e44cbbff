#include "common/compute/gpu.h"

#include <errno.h>

int gpu_count(struct error *error)
{
    error_set(error, ERROR_UNAVAILABLE, "--backend cuda: this %s was built without nvcc",
              program_invocation_short_name);
    return error_remedy(error, "build it where nvcc is on the PATH, or use --backend cpu");
}

int gpu_open(struct gpu *gpu, struct error *error)
{
    (void)gpu;
    return gpu_count(error);
}
