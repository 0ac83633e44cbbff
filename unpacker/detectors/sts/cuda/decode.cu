/* Words to digis, one thread block per segment. */
#include "unpacker/detectors/sts/cuda/epoch_scan.cuh"
#include "unpacker/detectors/sts/cuda/word_rules.cuh"

static_assert(ROUNDS * QUAD < 1U << FATE_BITS);

namespace
{

/* Only long microslices need this first pass, which lets their segments run side by side. */
__global__ void __launch_bounds__(BLOCK_THREADS) find_marks(decode_job job)
{
    const segment segment = job.segments[blockIdx.x];
    if (!segment.is_continued)
        return;
    segment_marks &marks = job.marks[segment.position];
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
    for (uint32_t earlier = segment.position - segment.number; earlier < segment.position;
         earlier++) {
        const segment_marks &marks = job.marks[earlier];
        if (marks.last != 0)
            state = {marks.last, state.wraps + marks.wraps + (marks.first < state.mark)};
    }
    return state;
}

/* Since the timeslice's origin. For the plain rules, all epochs beyond one limit count alike. */
template <bool Corrects>
__device__ inline auto epoch_of(const epoch_state &state, int64_t epoch_zero)
{
    int64_t epoch = epoch_zero + int64_t{state.wraps} * CYCLE_EPOCHS + word_epoch(state.mark);
    if constexpr (Corrects)
        return epoch;
    else
        return epoch < 0 ? -1 : epoch > LAST_EPOCH ? LAST_EPOCH + 1 : static_cast<int32_t>(epoch);
}

__device__ inline void store_quad(uint32_t *address, const slot (&slots)[QUAD],
                                  uint32_t slot::*field)
{
    __stcs(reinterpret_cast<uint4 *>(address),
           {slots[0].*field, slots[1].*field, slots[2].*field, slots[3].*field});
}

/* Fills the slots from `first` on, and returns the fates of the words. */
template <bool Corrects>
__device__ inline fate_sum decode_quad(const uint32_t (&words)[QUAD], epoch_state state,
                                       const decode_job &job, const segment &segment,
                                       const uint32_t *routes, uint32_t first)
{
    fate_sum fates = 0;
    slot slots[QUAD];
    auto epoch = epoch_of<Corrects>(state, segment.epoch_zero);
#pragma unroll
    for (unsigned i = 0; i < QUAD; i++) {
        uint32_t word = words[i], route = routes[word_elink(word)];
        fate_sum fate = 0;
        if constexpr (Corrects)
            fate = one(decode_corrected(word, route, epoch, job, segment.link, slots[i]));
        else
            fate = one(decode_plain(word, route, epoch, slots[i]));
        if (Corrects && job.tags) {
            uint32_t low = word_clock(word) * ADC_VALUES + word_adc(word);
            job.tags[first + i] = tag_of(epoch, low & job.timing.compared);
        }
        if (is_mark(word)) {
            advance(state, word);
            epoch = epoch_of<Corrects>(state, segment.epoch_zero);
        } else {
            fates += fate;
        }
    }
    store_quad(job.slots.times + first, slots, &slot::time);
    store_quad(job.slots.payloads + first, slots, &slot::payload);
    if (Corrects && job.tags) {
        store_quad(job.channels.times + first, slots, &slot::channel);
        *reinterpret_cast<uint4 *>(job.channels.payloads + first) = {first, first + 1, first + 2,
                                                                     first + 3};
    }
    return fates;
}

__device__ inline void count(counters &link, int counter, int64_t amount)
{
    if (amount != 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(&link.of[counter]), amount);
}

__device__ void drop_segment(const decode_job &job, const segment &segment)
{
    uint32_t end = segment.first_slot + segment_slots(&segment);
    for (uint32_t slot = segment.first_slot + threadIdx.x; slot < end; slot += BLOCK_THREADS) {
        job.slots.times[slot] = NO_DIGI;
        job.slots.payloads[slot] = DROPPED;
        if (job.tags) {
            job.channels.times[slot] = NO_CHANNEL;
            job.channels.payloads[slot] = slot;
        }
    }
    if (threadIdx.x > 0)
        return;
    bool is_first = segment.number == 0;
    count(job.links[segment.link], COUNT_BAD_START, is_first);
    count(job.links[segment.link], COUNT_DAMAGED_BYTES, 4 * (segment.words + (is_first ? 2 : 0)));
}

/* `counts` are the thread's own, and `padding` is the block's number of padding words. */
template <unsigned Fates>
__device__ void count_fates(counters &link, uint32_t (&counts)[Fates], uint32_t padding)
{
    __shared__ uint32_t warp_counts[Fates][BLOCK_WARPS];
#pragma unroll
    for (unsigned fate = 0; fate < Fates; fate++) {
        for (unsigned step = WARP / 2; step > 0; step /= 2)
            counts[fate] += __shfl_down_sync(WHOLE_WARP, counts[fate], step);
        if (threadIdx.x % WARP == 0)
            warp_counts[fate][threadIdx.x / WARP] = counts[fate];
    }
    __syncthreads();
    if (threadIdx.x >= Fates)
        return;
    uint32_t sum = 0;
    for (uint32_t in_warp : warp_counts[threadIdx.x])
        sum += in_warp;
    count(link, counter_of[threadIdx.x], sum - (threadIdx.x == OTHER_WORD ? padding : 0));
}

template <bool Corrects>
__global__ void __launch_bounds__(BLOCK_THREADS, (Corrects ? 512 : 1024) / BLOCK_THREADS)
    decode(decode_job job)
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
    uint32_t counts[Corrects ? FATES : PLAIN_FATES] = {}, slots = segment_slots(&segment);
    for (uint32_t start = 0; start < slots; start += TILE_WORDS) {
        tile tile;
        load_tile(tile, job.raw, segment, start);
        scan_tile(tile, carried);
        fate_sum fates = 0;
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++)
            if (uint32_t slot = start + slot_in_tile(round); slot < slots)
                fates += decode_quad<Corrects>(tile.words[round], tile.before[round], job, segment,
                                               routes, segment.first_slot + slot);
#pragma unroll
        for (uint32_t &count : counts) {
            count += fates % (1U << FATE_BITS);
            fates >>= FATE_BITS;
        }
    }
    count_fates(job.links[segment.link], counts, slots - segment.words);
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
    auto kernel = job->corrections ? decode<true> : decode<false>;
    kernel<<<job->segment_count, BLOCK_THREADS, 0, stream>>>(*job);
    return cudaGetLastError();
}

cudaError_t device_probe()
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, decode<false>);
}
