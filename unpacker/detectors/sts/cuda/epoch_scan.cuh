/* Finds the epoch of every word of a segment by a scan over the thread block, tile by tile. */
#ifndef CBM_UNPACKER_DETECTORS_STS_CUDA_EPOCH_SCAN_CUH
#define CBM_UNPACKER_DETECTORS_STS_CUDA_EPOCH_SCAN_CUH

#include "unpacker/detectors/sts/cuda/kernels.h"

constexpr unsigned WARP = 32, WHOLE_WARP = 0xFFFFFFFF;
constexpr unsigned BLOCK_WARPS = 16, BLOCK_THREADS = BLOCK_WARPS * WARP;

/* A warp takes a stretch of the tile in rounds, and in a round each thread takes four neighbouring
 * words. So every load and store is 16 bytes wide and coalesced. */
constexpr unsigned QUAD = 4, ROUNDS = 4;
constexpr unsigned TILE_WORDS = BLOCK_THREADS * ROUNDS * QUAD;

/* Stands for what lies outside the segment. */
constexpr uint32_t PADDING_WORD = 0xFFFFFFFF;

struct epoch_state {
    uint32_t mark; /* the last TS_MSB word; 0 before the first */
    uint32_t wraps;
};

struct tile {
    uint32_t words[ROUNDS][QUAD];
    epoch_state before[ROUNDS];
};

__device__ inline bool is_mark(uint32_t word)
{
    return word_type(word) == WORD_TS_MSB;
}

__device__ inline void advance(epoch_state &state, uint32_t word)
{
    state.wraps += is_mark(word) & (word < state.mark);
    state.mark = is_mark(word) ? word : state.mark;
}

__device__ inline uint32_t slot_in_tile(unsigned round)
{
    return ((threadIdx.x / WARP * ROUNDS + round) * WARP + threadIdx.x % WARP) * QUAD;
}

__device__ inline void load_tile(tile &tile, const uint8_t *raw, const segment &segment,
                                 uint32_t tile_start)
{
    uint64_t first_byte = segment.content + 8 + 4 * uint64_t{SEGMENT_WORDS} * segment.number;
    const uint32_t *aligned = reinterpret_cast<const uint32_t *>(raw + first_byte / 16 * 16);
    uint32_t lead = segment_lead(&segment), end = lead + segment.words, shift = first_byte % 4 * 8;
#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t slot = tile_start + slot_in_tile(round), *words = tile.words[round];
        uint4 quad = slot < end ? __ldcs(reinterpret_cast<const uint4 *>(aligned + slot)) : uint4{};
        words[0] = quad.x;
        words[1] = quad.y;
        words[2] = quad.z;
        words[3] = quad.w;
    }
    if (shift == 0 && tile_start >= lead && tile_start + TILE_WORDS <= end)
        return;
#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t slot = tile_start + slot_in_tile(round), *words = tile.words[round];
        uint32_t following = shift && slot < end ? aligned[slot + QUAD] : 0;
#pragma unroll
        for (unsigned i = 0; i < QUAD; i++) {
            words[i] = __funnelshift_r(words[i], i + 1 < QUAD ? words[i + 1] : following, shift);
            if (slot + i < lead || slot + i >= end)
                words[i] = PADDING_WORD;
        }
    }
}

/* The last mark among the lanes of `mask`, or `otherwise`. All lanes of the warp call it. */
__device__ inline uint32_t last_mark(uint32_t mark, unsigned mask, uint32_t otherwise)
{
    uint32_t found = __shfl_sync(WHOLE_WARP, mark, 31 - __clz(mask));
    return mask ? found : otherwise;
}

/* Turns each round's own wraps into the number of those before it. */
__device__ inline void scan_wraps(tile &tile, const uint32_t (&own)[ROUNDS], uint32_t &carried)
{
    __shared__ uint32_t warp_wraps[BLOCK_WARPS];
    unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    uint32_t in_warp = 0;
#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t sum = own[round];
        for (unsigned step = 1; step < WARP; step *= 2) {
            uint32_t lower = __shfl_up_sync(WHOLE_WARP, sum, step);
            sum += lane >= step ? lower : 0;
        }
        tile.before[round].wraps += in_warp + sum - own[round];
        in_warp += __shfl_sync(WHOLE_WARP, sum, WARP - 1);
    }
    if (lane == 0)
        warp_wraps[warp] = in_warp;
    __syncthreads();
    uint32_t earlier = 0;
    for (unsigned other = 0; other < BLOCK_WARPS; other++) {
        earlier += other < warp ? warp_wraps[other] : 0;
        carried += warp_wraps[other];
    }
#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++)
        tile.before[round].wraps += earlier;
}

/* Sets `tile.before`, and moves `carried` to the end of the tile. All threads call it. */
__device__ inline void scan_tile(tile &tile, epoch_state &carried)
{
    __shared__ uint32_t warp_marks[BLOCK_WARPS];
    unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    uint32_t in_warp = 0;
#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t mark = 0;
#pragma unroll
        for (uint32_t word : tile.words[round])
            mark = is_mark(word) ? word : mark;
        unsigned lanes = __ballot_sync(WHOLE_WARP, mark);
        tile.before[round] = {last_mark(mark, lanes & ((1U << lane) - 1), in_warp), carried.wraps};
        in_warp = last_mark(mark, lanes, in_warp);
    }
    if (lane == 0)
        warp_marks[warp] = in_warp;
    __syncthreads();
    uint32_t mark = lane < BLOCK_WARPS ? warp_marks[lane] : 0;
    unsigned warps = __ballot_sync(WHOLE_WARP, mark);
    uint32_t before_warp = last_mark(mark, warps & ((1U << warp) - 1), carried.mark);
    carried.mark = last_mark(mark, warps, carried.mark);

    /* A cycle wraps every half hour, so the second scan hardly ever runs. */
    uint32_t wraps[ROUNDS], any = 0;
#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (tile.before[round].mark == 0)
            tile.before[round].mark = before_warp;
        epoch_state state = {tile.before[round].mark, 0};
#pragma unroll
        for (uint32_t word : tile.words[round])
            advance(state, word);
        any |= wraps[round] = state.wraps;
    }
    if (__syncthreads_or(any))
        scan_wraps(tile, wraps, carried.wraps);
}

#endif
