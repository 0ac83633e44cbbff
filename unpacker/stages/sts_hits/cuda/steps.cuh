/* What the two steps of the hit finder share. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_CUDA_STEPS_CUH
#define CBM_UNPACKER_STAGES_STS_HITS_CUDA_STEPS_CUH

#include "unpacker/detectors/sts/cuda/cub_call.cuh"
#include "unpacker/stages/sts_hits/cuda/hit_kernels.h"
#include "unpacker/stages/sts_hits/formulas.h"

#include <algorithm>

constexpr size_t SORT_BYTES_PER_ROW = 4 * sizeof(uint32_t);

template <typename Item> Item *items_in(const hit_job &job, finder_buffer buffer)
{
    return static_cast<Item *>(job.buffers[buffer].data);
}

template <typename Item>
cudaError_t reserve(const hit_job &job, finder_buffer buffer, size_t count, Item *&items)
{
    CUDA_TRY(device_reserve(&job.buffers[buffer], count * sizeof(Item)));
    items = items_in<Item>(job, buffer);
    return cudaSuccess;
}

template <typename Item> cudaError_t wait_for(const hit_job &job, Item &item, const Item *on_device)
{
    CUDA_TRY(device_clock_stop(job.clock, job.stream));
    CUDA_TRY(fetch(item, on_device, job.stream));
    return device_clock_start(job.clock, job.stream);
}

/* Each timeslice under way keeps its own results. */
inline size_t result_bytes_per_row(const device_table *table)
{
    return LANES_AT_WORK * table_row_size(table->table.spec);
}

inline cudaError_t check_room(size_t bytes, size_t room)
{
    return bytes <= room ? cudaSuccess : cudaErrorMemoryAllocation;
}

inline cudaError_t prepare_sort(const hit_job &job, uint32_t count, sort_job &sort)
{
    const size_t column = (size_t{count} / 64 + 1) * 64;
    uint32_t *sorted = nullptr, *spare = nullptr;
    CUDA_TRY(reserve(job, FINDER_SORTED, 2 * column, sorted));
    CUDA_TRY(reserve(job, FINDER_SORT_SPARE, 2 * column, spare));
    sort = {
        {sorted, sorted + column}, {spare, spare + column}, count, &job.buffers[FINDER_WORKSPACE]};
    return cudaSuccess;
}

inline int bit_width(uint64_t value)
{
    return 64 - __builtin_clzll(value | 1);
}

__host__ __device__ inline bool contains(range range, int64_t value)
{
    return value >= range.start && value < range.end;
}

/* A side or a module, and a time. */
struct group_and_time {
    uint32_t group, time;
};

/* Gives the numbers of `count` rows, stably ordered by what `place_of` says of each. Usually group
 * and time fit one 32-bit key; if not, a second sort takes the upper bits. */
template <typename PlaceOf>
cudaError_t sort_rows(const hit_job &job, uint32_t count, uint32_t group_count, PlaceOf place_of,
                      const uint32_t *&order)
{
    sort_job sort;
    CUDA_TRY(prepare_sort(job, count, sort));
    const uint64_t earliest = job.times.start, length = job.times.end - job.times.start;
    const int bits = bit_width(group_count * length - 1);
    for (int done = 0; done < bits; done += 32) {
        uint32_t *keys = sort.hits.times, *rows = sort.hits.payloads;
        CUDA_TRY(for_each(count, job.stream, [=] __device__(uint32_t i) {
            const uint32_t row = rows[i] = done == 0 ? i : rows[i];
            const group_and_time place = place_of(row);
            keys[i] = static_cast<uint32_t>((place.group * length + place.time - earliest) >> done);
        }));
        CUDA_TRY(device_sort_bits(&sort, 0, std::min(bits - done, 32), job.stream));
    }
    order = sort.hits.payloads;
    return cudaSuccess;
}

#endif
