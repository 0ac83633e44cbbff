/* The reference decoder of the TRD: the choice of the format, the words with extracted features,
 * and the digi that both formats end in. */
#include "unpacker/detectors/trd/trd_frames.h"

void trd_add_digi(const struct trd *trd, struct decoding *decoding, const struct trd_route *route,
                  int64_t time, uint16_t charge, uint8_t trigger)
{
    if (!route->is_connected) {
        decoding->counts[TRD_UNCONNECTED]++;
        return;
    }
    if (time < INT32_MIN || time > INT32_MAX) {
        decoding->counts[TRD_TIME_OVERFLOW]++;
        return;
    }
    /* CbmRoot keeps a hit before its timeslice, with a time just below 2^64. */
    decoding->counts[TRD_TIME_WRAPPED] += time < 0;
    if (time >= 0 || trd->verbatim) {
        struct trd_digi *digis = decoding->digis;
        digis[decoding->digi_count++] =
            (struct trd_digi){(uint64_t)time, charge, trigger, route->pad, route->module};
    }
}

/* A tick is a 16th of the clock of 62.5 ns. */
static int64_t exact_time(int32_t ticks, uint32_t start, int64_t offset)
{
    return (125 * (int64_t)ticks + 32 * (start - offset)) / 32;
}

static int64_t single_precision_time(int32_t ticks, uint32_t start, int64_t offset)
{
    float clocks = (float)ticks / 16;
    float since_start = clocks * 62.5F;
    return (int64_t)(since_start + (float)start) - offset;
}

void trd_decode_features(const struct trd *trd, struct decoding *decoding, uint32_t start,
                         uint64_t word)
{
    unsigned kind = (unsigned)(word >> 62);
    if (kind == 0)
        return;
    const struct trd_route *route =
        &trd->links[decoding->link].routes[word >> 54 & 0xff][word >> 50 & 0xf];
    int32_t stamp = (int32_t)(word & 0x1fffff), fine = (int32_t)(word >> 21 & 0x1f);
    int32_t ticks = 16 * stamp - fine;
    int64_t time = trd->verbatim ? single_precision_time(ticks, start, trd_offset(trd, route))
                                 : exact_time(ticks, start, trd_offset(trd, route));
    trd_add_digi(trd, decoding, route, time, word >> 41 & (TRD_CHARGES - 1),
                 trd_trigger(kind, word >> 26 & 3));
}

enum decode_result trd_decode(const void *state, struct decoding *decoding)
{
    uint32_t start;
    if (!trd_microslice_start(decoding, &start))
        return DECODE_DROPPED;
    if (decoding->format == TRD_FORMAT_SAMPLES) {
        trd_decode_samples(state, decoding, start, trd_reference_step);
        return DECODE_DONE;
    }
    for (size_t i = 0; i < decoding->size / 8; i++) {
        uint64_t word;
        memcpy(&word, decoding->content + 8 * i, sizeof word);
        trd_decode_features(state, decoding, start, word);
    }
    return DECODE_DONE;
}
