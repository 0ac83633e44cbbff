/* The duplicate rule. A stable sort by channel puts each hit next to the one before it. */
#include "unpacker/detectors/sts/cuda/cub_call.cuh"

namespace
{

/* Neighbours mostly add to the same counter, so one of them does it for all. */
__device__ void add_one(uint64_t *counter, int sign)
{
    unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<uintptr_t>(counter));
    if (threadIdx.x % 32 + 1 == static_cast<unsigned>(__ffs(peers)))
        atomicAdd(reinterpret_cast<unsigned long long *>(counter), int64_t{sign} * __popc(peers));
}

__device__ uint64_t &last_tag(const decode_job &job, uint64_t *last_tags, uint32_t channel)
{
    return last_tags[job.corrections[channel / LINK_CHANNELS].first_channel +
                     channel % LINK_CHANNELS];
}

/* The decoder has counted the hit as if it were no duplicate. */
__device__ void drop(const decode_job &job, uint32_t slot, uint32_t link)
{
    uint32_t time = job.slots.times[slot], payload = job.slots.payloads[slot];
    uint32_t counted = payload & DROPPED    ? payload & ~DROPPED
                       : time & PULSER_TIME ? uint32_t{COUNT_PULSER_DIGIS}
                                            : uint32_t{COUNT_DIGIS};
    add_one(&job.links[link].of[counted], -1);
    add_one(&job.links[link].of[COUNT_DUPLICATES], 1);
    job.slots.times[slot] = NO_DIGI;
    job.slots.payloads[slot] = DROPPED;
}

} // namespace

cudaError_t device_drop_duplicates(const decode_job *decoded, sort_job *by_channel,
                                   uint64_t *last_tags, cudaStream_t stream)
{
    CUDA_TRY(device_sort(by_channel, stream));
    const decode_job job = *decoded;
    const uint32_t *channels = by_channel->hits.times, *slots = by_channel->hits.payloads;
    uint32_t count = by_channel->count;
    CUDA_TRY(for_each(count, stream, [=] __device__(uint32_t i) {
        if (channels[i] == NO_CHANNEL)
            return;
        bool is_first = i == 0 || channels[i - 1] != channels[i];
        uint64_t before = is_first ? last_tag(job, last_tags, channels[i]) : job.tags[slots[i - 1]];
        if (job.tags[slots[i]] == before)
            drop(job, slots[i], channels[i] / LINK_CHANNELS);
    }));
    return for_each(count, stream, [=] __device__(uint32_t i) {
        if (channels[i] != NO_CHANNEL && (i + 1 == count || channels[i + 1] != channels[i]))
            last_tag(job, last_tags, channels[i]) = job.tags[slots[i]];
    });
}
