/* What becomes of one hit word on the device. */
#ifndef CBM_UNPACKER_DETECTORS_STS_CUDA_WORD_RULES_CUH
#define CBM_UNPACKER_DETECTORS_STS_CUDA_WORD_RULES_CUH

#include "unpacker/detectors/sts/cuda/kernels.h"

enum fate : unsigned {
    DIGI,
    OTHER_WORD,
    OUT_OF_RANGE,
    NOT_CONNECTED,
    TOO_EARLY,
    TOO_LATE,
    PULSER_DIGI,
    PLAIN_FATES,
    BELOW_CUT = PLAIN_FATES,
    MASKED,
    FATES,
};

__device__ constexpr int counter_of[FATES] = {
    COUNT_DIGIS,        COUNT_OTHER_WORDS,   COUNT_ELINK_RANGE,
    COUNT_UNCONNECTED,  COUNT_TIME_NEGATIVE, COUNT_TIME_OVERFLOW,
    COUNT_PULSER_DIGIS, COUNT_ADC_CUT,       COUNT_MASKED,
};

/* Each fate has a field in one number, which is enough for a thread's words of a tile. */
constexpr unsigned FATE_BITS = 5;
using fate_sum = uint64_t;
static_assert(FATES * FATE_BITS <= 64);

__device__ constexpr fate_sum one(fate fate)
{
    return fate_sum{1} << FATE_BITS * fate;
}

struct slot {
    uint32_t time, payload;
    uint32_t channel; /* for the duplicate rule */
};

/* `epoch` is -1 or LAST_EPOCH + 1 for all that are out of range. */
__device__ inline fate decode_plain(uint32_t word, uint32_t route, int32_t epoch, slot &slot)
{
    uint32_t time = static_cast<uint32_t>(epoch) * EPOCH_NS + clock_to_ns(word_clock(word));
    /* An epoch of -1 gives a time with the top bit set, like one that is too late. */
    fate bad_time = epoch < 0 ? TOO_EARLY : TOO_LATE;
    fate stream = route & ROUTE_PULSER ? PULSER_DIGI : DIGI;
    uint32_t payload = (route & ~ROUTE_PULSER) ^ (word >> WORD_ADC_SHIFT & PAYLOAD_FROM_WORD);
    /* From the last rule to the first, as selections: branches would split the warp. */
    fate result = static_cast<int32_t>(time) >= 0 ? stream : bad_time;
    result = route == ROUTE_UNCONNECTED ? NOT_CONNECTED : result;
    result = route == ROUTE_OUT_OF_RANGE ? OUT_OF_RANGE : result;
    result = word_is_hit(word) ? result : OTHER_WORD;
    slot.time = result == stream ? time | (route & ROUTE_PULSER ? PULSER_TIME : 0) : NO_DIGI;
    slot.payload = result == stream ? payload : DROPPED;
    return result;
}

__device__ inline fate decode_corrected(uint32_t word, uint32_t route, int64_t epoch,
                                        const decode_job &job, uint32_t link, slot &slot)
{
    const link_corrections &corrections = job.corrections[link];
    slot = {NO_DIGI, DROPPED, NO_CHANNEL};
    if (!word_is_hit(word))
        return OTHER_WORD;
    if (route == ROUTE_OUT_OF_RANGE || route == ROUTE_UNCONNECTED)
        return route == ROUTE_OUT_OF_RANGE ? OUT_OF_RANGE : NOT_CONNECTED;
    int32_t step = corrections.steps[CORRECTION_INDEX(word)];
    uint32_t channel =
        corrections.channels.route[word_elink(word)] >> PAYLOAD_CHANNEL_SHIFT | word_channel(word);
    if (step < 0)
        return BELOW_CUT;
    if (job.masked[corrections.first_channel + channel])
        return MASKED;
    slot.channel = link * LINK_CHANNELS + channel;
    int64_t time = corrected_time(&job.timing, epoch, word_clock(word),
                                  corrections.shifts[CORRECTION_INDEX(word)]);
    if (time < 0 || time >= TIME_LIMIT) {
        slot.payload |= time < 0 ? COUNT_TIME_NEGATIVE : COUNT_TIME_OVERFLOW;
        return time < 0 ? TOO_EARLY : TOO_LATE;
    }
    slot.time = static_cast<uint32_t>(time) | (route & ROUTE_PULSER ? PULSER_TIME : 0);
    slot.payload = CORRECTED_PAYLOAD(word, route, step, route & job.timing.moved_side);
    return route & ROUTE_PULSER ? PULSER_DIGI : DIGI;
}

#endif
