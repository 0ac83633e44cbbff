/* The reference decoder of MUCH. */
#include "unpacker/detectors/much/much.h"

bool much_check_microslice(struct decoding *decoding)
{
    if (decoding->size < 8 || decoding->size % 4 != 0) {
        decoding->counts[MUCH_BAD_SIZE]++;
        return false;
    }
    if (word_type(word_at(decoding->content, 0)) != WORD_EPOCH ||
        word_type(word_at(decoding->content, 1)) != WORD_TS_MSB) {
        decoding->counts[MUCH_BAD_START]++;
        return false;
    }
    return true;
}

/* `epoch` counts from the timeslice's origin. As in CbmRoot all of this is unsigned, so an earlier
 * hit gets a time near 2^61. */
static uint64_t time_of(const struct much *much, uint64_t epoch, uint32_t word)
{
    uint64_t clocks = epoch * EPOCH_CLOCKS + word_clock(word);
    return (clocks * 25 + 4) / 8 - (uint64_t)much->time_offset;
}

static void decode_hit(const struct much *much, struct decoding *decoding, uint64_t epoch,
                       uint32_t word)
{
    if (word_elink(word) >= MUCH_ELINKS) {
        decoding->counts[MUCH_ELINK_RANGE]++;
        return;
    }
    size_t feb = decoding->link * MUCH_FEBS + much->feb_of_elink[word_elink(word)];
    uint16_t row = much->map.rows[feb * ASIC_CHANNELS + word_channel(word)];
    if (much->is_masked[row]) {
        decoding->counts[MUCH_MASKED]++;
        return;
    }
    uint64_t time = time_of(much, epoch, word);
    bool has_address = row != ROW_OF_NO_ADDRESS, is_wrapped = time >= MUCH_WRAPPED_TIME;
    decoding->counts[MUCH_NO_ADDRESS] += !has_address;
    decoding->counts[MUCH_TIME_WRAPPED] += is_wrapped;
    if (much->verbatim || (has_address && !is_wrapped)) {
        struct much_digi *digis = decoding->digis;
        digis[decoding->digi_count++] = (struct much_digi){time, row, (uint8_t)word_adc(word)};
    }
}

enum decode_result much_decode(const void *state, struct decoding *decoding)
{
    if (!much_check_microslice(decoding))
        return DECODE_DROPPED;
    uint64_t cycle = (uint64_t)cycle_start(decoding->start);
    uint64_t origin = decoding->timeslice_start / EPOCH_NS;
    uint32_t epoch = 0;
    for (size_t i = 1; i < decoding->size / 4; i++) {
        uint32_t word = word_at(decoding->content, i);
        if (word_type(word) == WORD_TS_MSB) {
            if (word_epoch(word) < epoch)
                cycle += CYCLE_EPOCHS;
            epoch = word_epoch(word);
        } else if (word_is_hit(word)) {
            decode_hit(state, decoding, cycle + epoch - origin, word);
        } else {
            decoding->counts[MUCH_OTHER_WORDS]++;
        }
    }
    return DECODE_DONE;
}
