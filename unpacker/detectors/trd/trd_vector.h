/* The one body of the vector decoders of the TRD. The file that includes it has included one of
 * words/vector_*.h, and defined DECODER as the function's name.
 *
 * A word of TRD_FORMAT_FEATURES has its time in its lower half, and so has a route its offset.
 * Times are worked out there in 32 bits, and the upper halves of those lanes are ignored. */
#include "unpacker/detectors/trd/trd_frames.h"

/* With less than this from the timeslice's start and the offsets, no time leaves 32 bits. */
enum {
    SAFE_NS = INT32_MAX / 2
};

_Static_assert(sizeof(struct trd_route) == 8 && offsetof(struct trd_route, is_connected) == 7 &&
                   offsetof(struct trd_digi, pad) == 8 + offsetof(struct trd_route, pad),
               "a route's upper half becomes that of a digi");

TARGET static inline signed_vector time_of(const struct trd *trd, uint32_t start, vector word,
                                           signed_vector elink_offset)
{
    signed_vector ticks = (signed_vector)(16 * (word & 0x1fffff) - (word >> 21 & 0x1f));
    vector offset = (vector)elink_offset + (uint32_t)trd->time_offset;
    if (trd->verbatim) {
        floats ns = __builtin_convertvector(ticks, floats) * (62.5F / 16) + (float)start;
        return (signed_vector)((vector) __builtin_convertvector(ns, signed_vector) - offset);
    }
    signed_vector remainder = (ticks & 31) * 125; /* in 32nds of a ns */
    signed_vector time =
        (signed_vector)((vector)((ticks >> 5) * 125 + (remainder >> 5)) + start - offset);
    return time - ((time < 0) & ((remainder & 31) != 0)); /* towards zero */
}

TARGET static void decode_features(const struct trd *trd, struct decoding *decoding, uint32_t start)
{
    const void *routes = trd->links[decoding->link].routes;
    const uint8_t *words = decoding->content, *end = words + decoding->size / 8 * 8;
    const bool is_safe = start + trd->largest_offset < SAFE_NS;
    struct trd_digi *digis = decoding->digis;
    size_t count = 0, unconnected = 0, wrapped = 0;
    for (; is_safe && (size_t)(end - words) >= sizeof(wide); words += sizeof(wide)) {
        wide word = (wide)load(words), kind = word >> 62;
        wide route = look_up_64(routes, word >> 50 & (TRD_ELINKS * TRD_CHANNELS - 1));
        wide time = (wide)time_of(trd, start, (vector)word, (signed_vector)route);
        time = ((time & UINT32_MAX) ^ 0x80000000) - 0x80000000;
        wide trigger = ((wide)(kind == TRD_KIND_NEIGHBOUR) & 1) | ((word >> 25 | word >> 26) & 2);
        wide rest = (route >> 32 << 32) | trigger << 16 | (word >> 41 & (TRD_CHARGES - 1));

        unsigned hits = wide_signs(word | word << 1), kept = hits & wide_signs(route << 7);
        unsigned early = kept & wide_signs(time);
        unconnected += (size_t)__builtin_popcount(hits & ~kept);
        wrapped += (size_t)__builtin_popcount(early);
        kept &= trd->verbatim ? kept : ~early;
        store_wide_digis(digis + count, kept, time, rest);
        count += (size_t)__builtin_popcount(kept);
    }
    decoding->digi_count = count;
    decoding->counts[TRD_UNCONNECTED] += unconnected;
    decoding->counts[TRD_TIME_WRAPPED] += wrapped;
    for (uint64_t word; words < end; words += sizeof word) {
        memcpy(&word, words, sizeof word);
        trd_decode_features(trd, decoding, start, word);
    }
}

TARGET enum decode_result DECODER(const void *state, struct decoding *decoding)
{
    uint32_t start;
    if (!trd_microslice_start(decoding, &start))
        return DECODE_DROPPED;
    if (decoding->format == TRD_FORMAT_SAMPLES)
        trd_decode_samples(state, decoding, start, trd_step_avx2);
    else
        decode_features(state, decoding, start);
    return DECODE_DONE;
}
