/* What the files that use CUB share. */
#ifndef CBM_UNPACKER_DETECTORS_STS_CUDA_CUB_CALL_CUH
#define CBM_UNPACKER_DETECTORS_STS_CUDA_CUB_CALL_CUH

#include "unpacker/detectors/sts/cuda/kernels.h"

/* CUB's functions are called twice: to learn the size of their workspace, and to work. */
template <typename Call> cudaError_t call_cub(device_buffer *workspace, Call call)
{
    size_t size = 0;
    CUDA_TRY(call(nullptr, size));
    CUDA_TRY(device_reserve(workspace, size));
    return call(workspace->data, size);
}

/* Runs `work` for each number below `count`. */
template <typename Work> __global__ void each_kernel(uint32_t count, Work work)
{
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        work(i);
}

template <typename Work> cudaError_t for_each(uint32_t count, cudaStream_t stream, Work work)
{
    constexpr unsigned THREADS = 256;
    if (count > 0)
        each_kernel<<<(count + THREADS - 1) / THREADS, THREADS, 0, stream>>>(count, work);
    return cudaGetLastError();
}

template <typename Item> cudaError_t fetch(Item &item, const Item *on_device, cudaStream_t stream)
{
    CUDA_TRY(cudaMemcpyAsync(&item, on_device, sizeof item, cudaMemcpyDeviceToHost, stream));
    return cudaStreamSynchronize(stream);
}

/* The first position from `low` on whose value is at least `limit`, or `high`. */
__device__ inline uint32_t first_between(const uint32_t *values, uint32_t low, uint32_t high,
                                         int64_t limit)
{
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (values[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
