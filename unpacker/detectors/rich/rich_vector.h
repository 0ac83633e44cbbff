/* The one body of the vector decoders of RICH. The file that includes it has included one of
 * words/vector_*.h, and defined DECODER as the function's name.
 *
 * Whether an epoch or an edge comes next cannot be predicted, so vector code first lists the edges
 * of a block, each with its epoch. A board sends its channels one after another, so the rising edge
 * of a digi then stands right before the falling one. Other blocks go to the reference. */
#include "unpacker/detectors/rich/rich_block.h"

enum {
    MOST_WORDS = 1024 /* of a block */
};

struct edge {
    uint32_t word, epoch;
};

/* Returns their number, or -1 if the block has anything but epochs and edges. */
TARGET static inline ptrdiff_t list_edges(const struct rich_block *block, struct edge *edges)
{
    static const uint32_t lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const vector lanes = load(lane_numbers);
    const uint32_t last = (uint32_t)block->length - 1;
    if (rich_type(rich_word(block->words, 0)) != RICH_HEADER ||
        rich_type(rich_word(block->words, 1)) != RICH_EPOCH ||
        rich_type(rich_word(block->words, last)) != RICH_TRAILER)
        return -1;
    ptrdiff_t count = 0;
    unsigned strange = 0;
    vector epoch = {0};
    for (uint32_t first = 1; first < last; first += LANES) {
        vector word = swap_bytes(load(block->words + 4 * (size_t)first));
        vector type = word >> RICH_TYPE_SHIFT, is_epoch = (vector)(type == RICH_EPOCH);
        /* With its lane above its 28 bits, the latest epoch is the greatest. */
        vector latest = running_max(is_epoch & (lanes * RICH_EPOCHS | word % RICH_EPOCHS));
        vector has_none = (vector)((latest | is_epoch[0]) == 0);
        epoch = latest % RICH_EPOCHS | (last_lane(epoch) & has_none);

        unsigned present = signs(lanes - (last - first));
        unsigned kept = signs(word & ~(word << 1)) & present;
        strange |= present & ~kept & ~signs(is_epoch);
        store_pairs(edges + count, kept, word, epoch);
        count += __builtin_popcount(kept);
    }
    return strange ? -1 : count;
}

/* The terms of a block, twice. */
struct terms {
    __m128d reference, lag, packet_start;
};

/* The times of an edge and the next, as take_edge in the reference gives them. */
TARGET static inline __m128d two_times(const struct terms *terms, const struct edge *edges)
{
    const __m128i shifts = _mm_setr_epi32(0, 0, RICH_FINE_SHIFT, RICH_FINE_SHIFT);
    const __m128i masks = _mm_setr_epi32(0x7ff, 0x7ff, 0x3ff, 0x3ff);
    const __m256d units = {5, 5, 0.005, 0.005};
    __m128i both = _mm_loadu_si128((const void *)edges);
    __m128i words = _mm_shuffle_epi32(both, _MM_SHUFFLE(2, 0, 2, 0));
    __m256d ns = _mm256_cvtepi32_pd(_mm_srlv_epi32(words, shifts) & masks) * units;
    __m128d epochs = _mm_cvtepi32_pd(_mm_shuffle_epi32(both, _MM_SHUFFLE(3, 1, 3, 1)));
    /* This sum is exact, so it may be fused. */
    __m128d coarse = _mm_fmadd_pd(epochs, _mm_set1_pd(RICH_EPOCH_NS), _mm256_castpd256_pd128(ns));
    __m128d fine = _mm256_extractf128_pd(ns, 1);
    return coarse - fine - terms->reference - terms->lag + terms->packet_start;
}

/* Returns false, with nothing changed, if two edges that are no neighbours may form a digi, or if a
 * time is out of the ordinary. */
TARGET static inline bool pair_edges(const struct rich_block block, const struct edge *edges,
                                     const struct edge *end)
{
    const uint32_t channel_bits = 0x7f << RICH_CHANNEL_SHIFT;
    struct decoding *decoding = block.decoding;
    struct rich_digi *digis = decoding->digis, *digi = digis + decoding->digi_count;
    const struct terms terms = {_mm_set1_pd(block.reference), _mm_set1_pd(block.lag),
                                _mm_set1_pd(block.packet_start)};
    __m128d earliest = {0}, latest = {0};
    size_t out_of_range = 0, bad_widths = 0;
    uint64_t risen = 0; /* the channels with a rising edge on its own */
    for (const struct edge *edge = edges; edge < end; edge++) {
        unsigned channel = rich_channel(edge->word);
        if (channel - 1 >= RICH_CHANNELS) {
            out_of_range++;
            continue;
        }
        if (!(edge->word & RICH_RISING)) {
            if (risen >> channel & 1)
                return false;
            continue;
        }
        if (((edge[0].word ^ edge[1].word) & (channel_bits | RICH_RISING)) != RICH_RISING) {
            risen |= UINT64_C(1) << channel;
            continue;
        }
        __m128d times = two_times(&terms, edge++);
        earliest = _mm_min_pd(earliest, times);
        latest = _mm_max_pd(latest, times);
        double rise = times[0], fall = times[1], width = fall - rise;
        double time = rise + block.microslice_start - block.time_offset;
        if (width < RICH_LEAST_WIDTH || width > RICH_GREATEST_WIDTH) {
            bad_widths++;
            continue;
        }
        *digi++ = (struct rich_digi){time, width - block.board->shifts[channel],
                                     (uint16_t)(block.board->first_row + channel - 1)};
    }
    if (earliest[0] < 0 || earliest[1] < 0 ||
        latest[0] + block.microslice_start - block.time_offset > RICH_LATEST_TIME)
        return false;
    decoding->digi_count = (size_t)(digi - digis);
    decoding->counts[RICH_CHANNEL_RANGE] += out_of_range;
    decoding->counts[RICH_TOT_RANGE] += bad_widths;
    return true;
}

TARGET static bool decode_block(const struct rich_block *block)
{
    struct edge edges[MOST_WORDS + LANES];
    ptrdiff_t count = -1;
    if (block->present == block->length && block->length <= MOST_WORDS && block->has_reference)
        count = list_edges(block, edges);
    if (count < 0)
        return rich_decode_block(block);
    edges[count].word = 0; /* pairs with none */
    return pair_edges(*block, edges, edges + count) || rich_decode_block(block);
}

TARGET enum decode_result DECODER(const void *state, struct decoding *decoding)
{
    return rich_decode_with(state, decoding, decode_block);
}
