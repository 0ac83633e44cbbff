/* The trigger and its events on the device.
 *
 * A candidate is a digi that ends a window with enough digis. Which candidates are triggers depends
 * on all earlier dead times: each candidate has a successor, the first one that is clear of its
 * dead time, and the triggers are the chain from the first. Doubling the jumps marks that chain in
 * a logarithmic number of steps, however the data look. */
#include "unpacker/detectors/sts/cuda/cub_call.cuh"
#include "unpacker/stages/events/cuda/event_kernels.h"

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <utility>

namespace
{

/* Selects by window if it has times, else by flag. One type spares a second copy of CUB's code. */
struct selector {
    const uint32_t *times, *flags;
    uint32_t span;
    int64_t window;

    __device__ bool operator()(uint32_t i) const
    {
        return times ? i >= span && times[i] - times[i - span] <= window : flags[i] != 0;
    }
};

struct finder {
    sort_job *job;
    trigger rule;
    device_events *events;
    cudaStream_t stream;

    uint32_t *candidates; /* digis */
    uint32_t candidate_count;
    uint32_t *columns[3]; /* each with a number per candidate, and one more */

    /* Gives the numbers below `count` that are selected. */
    cudaError_t select(selector selector, uint32_t count, uint32_t *selected, uint32_t &found)
    {
        uint32_t *on_device = job->spare.payloads;
        CUDA_TRY(call_cub(job->workspace, [&](void *workspace, size_t &size) {
            return cub::DeviceSelect::If(workspace, size, thrust::counting_iterator<uint32_t>(0),
                                         selected, on_device, count, selector, stream);
        }));
        return fetch(found, on_device, stream);
    }

    cudaError_t find_candidates()
    {
        candidates = job->spare.times;
        CUDA_TRY(select({job->hits.times, nullptr, rule.threshold - 1, rule.window}, job->count,
                        candidates, candidate_count));
        size_t rows = size_t{candidate_count} + 1;
        CUDA_TRY(device_reserve(&events->work, 3 * rows * sizeof(uint32_t)));
        for (size_t i = 0; i < 3; i++)
            columns[i] = static_cast<uint32_t *>(events->work.data) + i * rows;
        return cudaSuccess;
    }

    /* Leaves the triggers, as numbers of candidates, in the first column. */
    cudaError_t find_triggers()
    {
        uint32_t *jumps = columns[0], *longer = columns[1], *marked = columns[2];
        const uint32_t *times = job->hits.times, digi_count = job->count, end = candidate_count;
        CUDA_TRY(for_each(end + 1, stream, [=, *this] __device__(uint32_t i) {
            marked[i] = i == 0;
            jumps[i] = end;
            if (i == end)
                return;
            int64_t alive =
                first_between(times, 0, digi_count, times[candidates[i]] + rule.dead_time + 1);
            jumps[i] = first_between(candidates, 0, end, alive + rule.threshold - 1);
        }));
        /* A mark that is seen in the round that sets it does no harm: it is on the chain too. */
        for (uint64_t reach = 1; reach < end; reach *= 2, std::swap(jumps, longer))
            CUDA_TRY(for_each(end + 1, stream, [=] __device__(uint32_t i) {
                if (marked[i])
                    marked[jumps[i]] = 1;
                longer[i] = jumps[jumps[i]];
            }));
        return select({nullptr, marked, 0, 0}, end, columns[0], events->count);
    }

    cudaError_t find_ranges()
    {
        CUDA_TRY(device_reserve(&events->list, events->count * sizeof(event)));
        event *list = static_cast<event *>(events->list.data);
        const uint32_t *times = job->hits.times, *triggers = columns[0], digi_count = job->count;
        return for_each(events->count, stream, [=, *this] __device__(uint32_t i) {
            uint32_t last = candidates[triggers[i]];
            uint32_t doubled = times[last - (rule.threshold - 1)] + times[last];
            uint32_t first =
                first_between(times, 0, digi_count, (doubled + rule.doubled_low + 1) >> 1);
            uint32_t end =
                first_between(times, 0, digi_count, ((doubled + rule.doubled_high) >> 1) + 1);
            list[i] = {doubled, first, max(first, end) - first};
        });
    }

    cudaError_t keep_events_only()
    {
        event *list = static_cast<event *>(events->list.data);
        uint32_t *added = columns[0], *kept = columns[1], event_count = events->count;
        CUDA_TRY(for_each(event_count, stream, [=] __device__(uint32_t i) {
            uint32_t previous_end = i > 0 ? list[i - 1].first + list[i - 1].count : 0;
            added[i] = list[i].first + list[i].count - max(list[i].first, previous_end);
        }));
        CUDA_TRY(call_cub(job->workspace, [&](void *workspace, size_t &size) {
            return cub::DeviceScan::InclusiveSum(workspace, size, added, kept, event_count, stream);
        }));
        CUDA_TRY(fetch(job->count, kept + event_count - 1, stream));
        const device_hits from = job->hits, to = job->spare;
        CUDA_TRY(for_each(job->count, stream, [=] __device__(uint32_t i) {
            uint32_t owner = first_between(kept, 0, event_count, int64_t{i} + 1);
            uint32_t source = list[owner].first + list[owner].count - (kept[owner] - i);
            to.times[i] = from.times[source];
            to.payloads[i] = from.payloads[source];
        }));
        std::swap(job->hits, job->spare);
        return for_each(event_count, stream,
                        [=] __device__(uint32_t i) { list[i].first = kept[i] - list[i].count; });
    }
};

} // namespace

cudaError_t device_find_events(sort_job *job, const trigger *trigger, bool events_only,
                               device_events *events, cudaStream_t stream)
{
    finder finder = {job, *trigger, events, stream, nullptr, 0, {}};
    events->count = 0;
    if (job->count > 0)
        CUDA_TRY(finder.find_candidates());
    if (finder.candidate_count == 0) {
        job->count = events_only ? 0 : job->count;
        return cudaSuccess;
    }
    CUDA_TRY(finder.find_triggers());
    CUDA_TRY(finder.find_ranges());
    return events_only ? finder.keep_events_only() : cudaSuccess;
}
