/* Words to digis, one thread block per segment. */
#include "unpacker/cuda/epoch_scan.cuh"

namespace
{

/* Only long microslices need this first pass, which lets their segments run side by side. */
__global__ void __launch_bounds__(BLOCK_THREADS) find_marks(decode_job job)
{
    const segment segment = job.segments[blockIdx.x];
    if (!segment.is_continued)
        return;
    segment_marks &marks = job.marks[blockIdx.x];
    epoch_state carried = {};
    for (uint32_t start = 0; start < segment_slots(&segment); start += TILE_WORDS) {
        tile tile;
        load_tile(tile, job.raw, segment, start);
        scan_tile(tile, carried);
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++)
#pragma unroll
            for (uint32_t word : tile.words[round])
                if (is_mark(word) && tile.before[round].mark == 0)
                    marks.first = tile.before[round].mark = word;
    }
    if (threadIdx.x == 0) {
        marks.last = carried.mark;
        marks.wraps = carried.wraps;
    }
}

__device__ epoch_state state_before(const decode_job &job, const segment &segment, uint32_t mark)
{
    epoch_state state = {mark, 0};
    for (uint32_t earlier = blockIdx.x - segment.number; earlier < blockIdx.x; earlier++) {
        const segment_marks &marks = job.marks[earlier];
        if (marks.last != 0)
            state = {marks.last, state.wraps + marks.wraps + (marks.first < state.mark)};
    }
    return state;
}

/* What becomes of a word. Each fate has a field in one number, which holds a thread's tile. */
enum fate : unsigned {
    DIGI,
    OTHER_WORD,
    OUT_OF_RANGE,
    NOT_CONNECTED,
    TOO_EARLY,
    TOO_LATE,
    FATES,
    FATE_BITS = 5,
};
static_assert(ROUNDS * QUAD < 1U << FATE_BITS && FATES * FATE_BITS <= 32);

__device__ constexpr counter counter_of[FATES] = {COUNT_DIGIS,         COUNT_OTHER_WORDS,
                                                  COUNT_ELINK_RANGE,   COUNT_UNCONNECTED,
                                                  COUNT_TIME_NEGATIVE, COUNT_TIME_OVERFLOW};

__device__ constexpr uint32_t one(fate fate)
{
    return 1U << FATE_BITS * fate;
}

/* The epoch since the timeslice's origin; all that are out of range on one side count alike. */
__device__ inline int32_t epoch_of(const epoch_state &state, int64_t epoch_zero)
{
    int64_t epoch = epoch_zero + int64_t{state.wraps} * CYCLE_EPOCHS + word_epoch(state.mark);
    return epoch < 0 ? -1 : epoch > LAST_EPOCH ? LAST_EPOCH + 1 : static_cast<int32_t>(epoch);
}

/* Returns the fates of the words. */
__device__ inline uint32_t decode_quad(const uint32_t (&words)[QUAD], epoch_state state,
                                       int64_t epoch_zero, const uint32_t *routes,
                                       uint32_t (&times)[QUAD], uint32_t (&payloads)[QUAD])
{
    uint32_t fates = 0;
    int32_t epoch = epoch_of(state, epoch_zero);
#pragma unroll
    for (unsigned i = 0; i < QUAD; i++) {
        uint32_t word = words[i], route = routes[word_elink(word)];
        uint32_t time = static_cast<uint32_t>(epoch) * EPOCH_NS + clock_to_ns(word_clock(word));
        payloads[i] = route ^ (word >> WORD_ADC_SHIFT & PAYLOAD_FROM_WORD);
        /* An epoch of -1 gives a time with the top bit set, like one that is too late. */
        bool is_digi = word_is_hit(word) && static_cast<int32_t>(route | time) >= 0;
        times[i] = is_digi ? time : NO_DIGI;
        if (is_mark(word)) {
            advance(state, word);
            epoch = epoch_of(state, epoch_zero);
        } else {
            fates += is_digi                       ? one(DIGI)
                     : !word_is_hit(word)          ? one(OTHER_WORD)
                     : route == ROUTE_OUT_OF_RANGE ? one(OUT_OF_RANGE)
                     : route == ROUTE_UNCONNECTED  ? one(NOT_CONNECTED)
                     : epoch < 0                   ? one(TOO_EARLY)
                                                   : one(TOO_LATE);
        }
    }
    return fates;
}

__device__ inline void store_quad(uint32_t *address, const uint32_t (&values)[QUAD])
{
    __stcs(reinterpret_cast<uint4 *>(address), {values[0], values[1], values[2], values[3]});
}

__device__ inline void count(counters &link, counter counter, int64_t amount)
{
    if (amount != 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(&link.of[counter]), amount);
}

__device__ void drop_segment(const decode_job &job, const segment &segment)
{
    for (uint32_t slot = threadIdx.x; slot < segment_slots(&segment); slot += BLOCK_THREADS) {
        job.slots.times[segment.first_slot + slot] = NO_DIGI;
        job.slots.payloads[segment.first_slot + slot] = 0;
    }
    count(job.links[segment.link], COUNT_BAD_START, threadIdx.x == 0 && segment.number == 0);
}

/* `counts` are the thread's own, and `padding` is the block's number of padding words. */
__device__ void count_fates(counters &link, uint32_t (&counts)[FATES], uint32_t padding)
{
    __shared__ uint32_t warp_counts[FATES][BLOCK_WARPS];
#pragma unroll
    for (unsigned fate = 0; fate < FATES; fate++) {
        for (unsigned step = WARP / 2; step > 0; step /= 2)
            counts[fate] += __shfl_down_sync(WHOLE_WARP, counts[fate], step);
        if (threadIdx.x % WARP == 0)
            warp_counts[fate][threadIdx.x / WARP] = counts[fate];
    }
    __syncthreads();
    if (threadIdx.x >= FATES)
        return;
    uint32_t sum = 0;
    for (uint32_t in_warp : warp_counts[threadIdx.x])
        sum += in_warp;
    count(link, counter_of[threadIdx.x], sum - (threadIdx.x == OTHER_WORD ? padding : 0));
}

__global__ void __launch_bounds__(BLOCK_THREADS, 1024 / BLOCK_THREADS) decode(decode_job job)
{
    __shared__ uint32_t routes[ELINK_VALUES];
    const segment segment = job.segments[blockIdx.x];
    const uint8_t *content = job.raw + segment.content;
    if (word_type(word_at(content, 0)) != WORD_EPOCH || !is_mark(word_at(content, 1))) {
        drop_segment(job, segment);
        return;
    }
    if (threadIdx.x < ELINK_VALUES) /* the scan's barriers come before the first use */
        routes[threadIdx.x] = job.tables[segment.link].route[threadIdx.x];
    epoch_state carried = state_before(job, segment, word_at(content, 1));
    uint32_t counts[FATES] = {}, slots = segment_slots(&segment), start = 0;
    for (; start < slots; start += TILE_WORDS) {
        tile tile;
        load_tile(tile, job.raw, segment, start);
        scan_tile(tile, carried);
        uint32_t fates = 0;
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++) {
            uint32_t times[QUAD], payloads[QUAD], slot = start + slot_in_tile(round);
            fates += decode_quad(tile.words[round], tile.before[round], segment.epoch_zero, routes,
                                 times, payloads);
            if (slot < slots) {
                store_quad(job.slots.times + segment.first_slot + slot, times);
                store_quad(job.slots.payloads + segment.first_slot + slot, payloads);
            }
        }
#pragma unroll
        for (unsigned fate = 0; fate < FATES; fate++)
            counts[fate] += fates >> FATE_BITS * fate & ((1U << FATE_BITS) - 1);
    }
    count_fates(job.links[segment.link], counts, start - segment.words);
}

} // namespace

cudaError_t device_decode(const decode_job *job, cudaStream_t stream)
{
    if (job->segment_count == 0)
        return cudaSuccess;
    if (job->has_long_microslice) {
        find_marks<<<job->segment_count, BLOCK_THREADS, 0, stream>>>(*job);
        CUDA_TRY(cudaGetLastError());
    }
    decode<<<job->segment_count, BLOCK_THREADS, 0, stream>>>(*job);
    return cudaGetLastError();
}

cudaError_t device_probe()
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, decode);
}
