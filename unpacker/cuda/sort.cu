#include "unpacker/cuda/cub_call.cuh"

#include <cub/device/device_radix_sort.cuh>

cudaError_t device_sort(sort_job *job, cudaStream_t stream)
{
    cub::DoubleBuffer<uint32_t> times(job->hits.times, job->spare.times);
    cub::DoubleBuffer<uint32_t> payloads(job->hits.payloads, job->spare.payloads);
    CUDA_TRY(call_cub(job->workspace, [&](void *workspace, size_t &size) {
        return cub::DeviceRadixSort::SortPairs(workspace, size, times, payloads, job->count, 0, 32,
                                               stream);
    }));
    job->hits = {times.Current(), payloads.Current()};
    job->spare = {times.Alternate(), payloads.Alternate()};
    return cudaSuccess;
}
