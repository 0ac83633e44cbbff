/* The reference decoder of TOF and BMON. */
#include "unpacker/detectors/words/get4.h"

/* Gives the counter of the first check that fails, or GET4_COUNTERS. */
static int find_fault(const struct decoding *decoding)
{
    if (decoding->size < 16 || decoding->size % 8 != 0)
        return GET4_BAD_SIZE;
    uint64_t first = get4_word_at(decoding->content, 0);
    uint64_t last = get4_word_at(decoding->content, decoding->size / 8 - 1);
    if (get4_type(first) != GET4_EPOCH)
        return GET4_BAD_START;
    if (get4_epoch(first) != get4_epoch_at(decoding->start))
        return GET4_BAD_EPOCH;
    return last % (UINT64_C(1) << 48) == GET4_END ? GET4_COUNTERS : GET4_BAD_END;
}

bool get4_start_microslice(const struct get4 *get4, struct decoding *decoding,
                           struct get4_clock *clock)
{
    int fault = find_fault(decoding);
    if (fault != GET4_COUNTERS) {
        decoding->counts[fault]++;
        return false;
    }
    uint64_t first = get4_word_at(decoding->content, 0);
    if (get4->trusts_first_epoch)
        first |= (uint64_t)GET4_ALL_CHIPS << GET4_CHIP_SHIFT;
    *clock = (struct get4_clock){.origin = get4_epoch_at(decoding->timeslice_start)};
    get4_take_epoch(clock, first, decoding->counts);
    return true;
}

static void decode_hit(const struct get4 *get4, struct decoding *decoding, uint32_t epoch,
                       uint64_t word)
{
    if (get4_chip(word) >= get4->elink_count) {
        decoding->counts[GET4_ELINK_RANGE]++;
        return;
    }
    size_t elink = (size_t)decoding->link * get4->elink_count + get4_chip(word);
    size_t channel = (word >> GET4_CHANNEL_SHIFT) % GET4_CHANNELS;
    uint16_t row = get4->map.rows[elink * GET4_CHANNELS + channel];
    bool has_address = row != ROW_OF_NO_ADDRESS;
    decoding->counts[GET4_NO_ADDRESS] += !has_address;
    if (!has_address && get4->never_keeps_address_0)
        return;

    /* The last bits depend on this order, and on a true division. */
    double stamp = (double)((word >> GET4_STAMP_SHIFT) % GET4_STAMPS);
    double time = (double)epoch * GET4_EPOCH_NS + stamp * GET4_CLOCK_NS / GET4_CLOCK_STAMPS -
                  get4->time_offsets[elink];
    bool is_wrapped = time >= GET4_WRAPPED_TIME;
    decoding->counts[GET4_TIME_WRAPPED] += is_wrapped;
    if (get4->verbatim || (has_address && !is_wrapped)) {
        struct get4_digi *digis = decoding->digis;
        digis[decoding->digi_count++] =
            (struct get4_digi){time, row, (uint8_t)(word >> GET4_TOT_SHIFT)};
    }
}

enum decode_result get4_decode(const void *state, struct decoding *decoding)
{
    struct get4_clock clock;
    if (!get4_start_microslice(state, decoding, &clock))
        return DECODE_DROPPED;
    for (size_t i = 1; i < decoding->size / 8; i++) {
        uint64_t word = get4_word_at(decoding->content, i);
        if (get4_type(word) == GET4_HIT)
            decode_hit(state, decoding, clock.epoch, word);
        else if (get4_type(word) == GET4_EPOCH)
            get4_take_epoch(&clock, word, decoding->counts);
        else
            decoding->counts[GET4_OTHER_WORDS]++;
    }
    return DECODE_DONE;
}
