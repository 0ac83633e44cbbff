/* fill_memory [MIB]: takes all memory of GPU 0 but that much, says "ready", and holds it until
 * standard input ends. Without MIB it takes none. Exit 69 means that there is no GPU. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

enum {
    SMALLEST_BLOCK = 2 << 20
};

/* The driver keeps a little of what it calls free, so the blocks shrink until they are granted. */
static cudaError_t fill(size_t left_bytes)
{
    for (size_t block = (size_t)16 << 30; block >= SMALLEST_BLOCK;) {
        size_t free_bytes = 0, total_bytes = 0;
        cudaError_t status = cudaMemGetInfo(&free_bytes, &total_bytes);
        if (status != cudaSuccess)
            return status;
        void *held_until_exit = NULL;
        status = free_bytes < left_bytes + block ? cudaErrorMemoryAllocation
                                                 : cudaMalloc(&held_until_exit, block);
        if (status == cudaErrorMemoryAllocation)
            block /= 2;
        else if (status != cudaSuccess)
            return status;
    }
    return cudaSuccess;
}

static int report(cudaError_t status, int exit_code)
{
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return exit_code;
}

int main(int argc, char **argv)
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess)
        return report(status, EX_UNAVAILABLE);
    status = cudaSetDevice(0);
    if (status == cudaSuccess && argc > 1)
        status = fill((size_t)strtoul(argv[1], NULL, 10) << 20);
    if (status != cudaSuccess)
        return report(status, EX_SOFTWARE);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
