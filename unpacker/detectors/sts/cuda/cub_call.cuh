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

inline cudaError_t fetch(uint32_t &number, const uint32_t *on_device, cudaStream_t stream)
{
    CUDA_TRY(cudaMemcpyAsync(&number, on_device, sizeof number, cudaMemcpyDeviceToHost, stream));
    return cudaStreamSynchronize(stream);
}

#endif
