/* The GPU designs of Heinemann's thesis (Frankfurt, 2023). Each packs the digis of a microslice at
 * the start of a stretch that has a slot for each of its words. */
#ifndef CBM_TESTS_BENCH_THESIS_KERNELS_CUH
#define CBM_TESTS_BENCH_THESIS_KERNELS_CUH

#include "tests/bench/designs/sample.h"
#include "unpacker/detectors/sts/cuda/kernels.h"

#include <cub/block/block_scan.cuh>

constexpr unsigned SERIAL_THREADS = 32, STAGING_THREADS = 128, SCAN_THREADS = 512;
constexpr unsigned STAGED_WORDS = 1024;

struct span_job {
    const uint32_t *raw;
    const span *spans;
    uint32_t span_count;
    const link_table *tables;
    device_hits slots;
};

__device__ inline void store(const span_job &job, uint64_t slot, hit hit)
{
    job.slots.times[slot] = hit.time;
    job.slots.payloads[slot] = hit.payload;
}

__global__ void thread_per_microslice(span_job job)
{
    uint32_t number = blockIdx.x * SERIAL_THREADS + threadIdx.x;
    if (number >= job.span_count)
        return;
    span span = job.spans[number];
    const uint32_t *routes = job.tables[span.link].route;
    uint64_t slot = span.first_word;
    for (uint32_t i = 0; i < span.words; i++) {
        hit hit;
        if (decode_word(&span.start, __ldg(job.raw + span.first_word + i), routes, &hit))
            store(job, slot++, hit);
    }
}

/* All threads move words and digis, and one decodes. */
__global__ void decoder_per_block(span_job job)
{
    __shared__ uint32_t routes[ELINK_VALUES], words[STAGED_WORDS], found;
    __shared__ hit hits[STAGED_WORDS];
    span span = job.spans[blockIdx.x];
    if (threadIdx.x < ELINK_VALUES)
        routes[threadIdx.x] = job.tables[span.link].route[threadIdx.x];
    uint64_t slot = span.first_word;
    for (uint32_t start = 0; start < span.words; start += STAGED_WORDS) {
        uint32_t count = min(STAGED_WORDS, span.words - start);
        for (uint32_t i = threadIdx.x; i < count; i += STAGING_THREADS)
            words[i] = job.raw[span.first_word + start + i];
        __syncthreads();
        if (threadIdx.x == 0) {
            uint32_t next = 0;
            for (uint32_t i = 0; i < count; i++)
                next += decode_word(&span.start, words[i], routes, &hits[next]);
            found = next;
        }
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < found; i += STAGING_THREADS)
            store(job, slot + i, hits[i]);
        slot += found;
    }
}

struct later_mark {
    __device__ uint32_t operator()(uint32_t earlier, uint32_t later) const
    {
        return later ? later : earlier;
    }
};

/* Scans give each word its epoch, and each digi its slot. */
__global__ void __launch_bounds__(SCAN_THREADS) word_per_thread(span_job job)
{
    using scan = cub::BlockScan<uint32_t, SCAN_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ scan::TempStorage for_marks, for_wraps, for_slots;
    span span = job.spans[blockIdx.x];
    const uint32_t *routes = job.tables[span.link].route;
    uint64_t slot = span.first_word;
    for (uint32_t start = 0; start < span.words; start += SCAN_THREADS) {
        uint32_t i = start + threadIdx.x;
        uint32_t word = i < span.words ? job.raw[span.first_word + i] : word_make(WORD_END, 0);
        uint32_t mark = word_type(word) == WORD_TS_MSB ? word : 0, last_mark = 0;
        cursor own = span.start;
        scan(for_marks).ExclusiveScan(mark, own.mark, span.start.mark, later_mark{}, last_mark);
        span.start.mark = later_mark{}(span.start.mark, last_mark);

        /* This barrier also lies between any two uses of a scan's storage. */
        uint32_t wraps = mark != 0 && mark < own.mark;
        if (__syncthreads_or(wraps)) {
            uint32_t earlier = 0, all = 0;
            scan(for_wraps).ExclusiveSum(wraps, earlier, all);
            own.cycle += int64_t{earlier} * CYCLE_EPOCHS;
            span.start.cycle += int64_t{all} * CYCLE_EPOCHS;
        }

        hit hit;
        uint32_t is_digi = decode_word(&own, word, routes, &hit), position = 0, found = 0;
        scan(for_slots).ExclusiveSum(is_digi, position, found);
        if (is_digi)
            store(job, slot + position, hit);
        slot += found;
    }
}

#endif
