/* The one body of the vector decoders of MUCH. The file that includes it has included one of
 * words/vector_*.h, and defined DECODER as the function's name.
 *
 * Most vectors of words hold a TS_MSB, so there is no branch for them: while epochs do not fall, a
 * word's epoch is the greatest so far. Times are 32 bits from the microslice's first epoch on. What
 * does not fit that is left to the reference. */
#include "unpacker/detectors/much/much.h"

enum {
    MOST_EPOCHS = UINT32_MAX / EPOCH_NS - 1, /* after a microslice's first */
    LATEST_FIRST_EPOCH = INT32_MAX,          /* far from a wrapped time */
};

_Static_assert(sizeof(struct much_digi) == 16 && offsetof(struct much_digi, adc) == 10,
               "store_digis writes this layout");

struct progress {
    vector epoch;
    vector falls; /* not 0 once an epoch has fallen */
    /* Counts by lane. */
    vector no_hits, epoch_words, no_elink, masked, no_address;
    struct much_digi *next;
};

struct constants {
    const uint16_t *routes;
    uint64_t first_time;
    uint32_t first_epoch;
    uint32_t lowest_row; /* that is kept */
};

TARGET static inline vector sign_in_all_bits(vector value)
{
    return (vector)((signed_vector)value >> 31);
}

TARGET __attribute__((always_inline)) static inline void
decode_words(struct progress *progress, const struct constants *constants, vector word)
{
    vector is_epoch = sign_in_all_bits(word & ~(word << 1 | word << 2));
    vector given = is_epoch & word & (CYCLE_EPOCHS - 1), greatest = running_max(given);
    vector epoch = greater_of(greatest, progress->epoch);
    progress->epoch = greater_of(last_lane(greatest), progress->epoch);
    progress->falls |= is_epoch & (epoch ^ given);

    /* An ADC of 0, less one, has the sign of the words that are no hits. */
    vector adc = word >> WORD_ADC_SHIFT & (ADC_VALUES - 1);
    vector is_no_hit = sign_in_all_bits(word | (adc - 1));
    vector route = is_no_hit | look_up_16(constants->routes,
                                          word >> WORD_CHANNEL_SHIFT & (MUCH_LINK_ROUTES - 1));
    progress->no_hits -= is_no_hit;
    progress->epoch_words -= is_epoch;
    progress->no_elink -= (vector)(route == MUCH_ROUTE_NO_ELINK);
    progress->masked -= (vector)(route == MUCH_ROUTE_MASKED);
    progress->no_address -= (vector)(route == ROW_OF_NO_ADDRESS);

    vector clock = (word >> 1 & 0x1FF) | (word >> 21 & 0x200);
    vector time = (epoch - constants->first_epoch) * EPOCH_NS + (clock * 25 + 4) / 8;
    unsigned kept = below(route - constants->lowest_row, MUCH_ROUTE_MASKED - constants->lowest_row);
    store_digis(progress->next, kept, constants->first_time, time, route | adc << 16);
    progress->next += __builtin_popcount(kept);
}

TARGET static inline uint64_t sum_of(vector value)
{
    uint64_t sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += value[lane];
    return sum;
}

TARGET enum decode_result DECODER(const void *state, struct decoding *decoding)
{
    static const uint32_t lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const struct much *much = state;
    if (!much_check_microslice(decoding))
        return DECODE_DROPPED;
    uint32_t first_epoch = word_epoch(word_at(decoding->content, 1));
    uint64_t since_origin =
        (uint64_t)cycle_start(decoding->start) + first_epoch - decoding->timeslice_start / EPOCH_NS;
    if (since_origin > LATEST_FIRST_EPOCH)
        return DECODE_DECLINED;

    const struct constants constants = {
        .routes = much->routes + (size_t)decoding->link * MUCH_LINK_ROUTES,
        .first_time = since_origin * EPOCH_NS - (uint64_t)much->time_offset,
        .first_epoch = first_epoch,
        .lowest_row = much->verbatim ? ROW_OF_NO_ADDRESS : ROW_OF_NO_ADDRESS + 1,
    };
    struct progress progress = {.next = decoding->digis};
    const uint8_t *words = decoding->content + 4;
    uint32_t left = decoding->size / 4 - 1;
    for (; left > LANES; left -= LANES, words += sizeof(vector))
        decode_words(&progress, &constants, load(words));
    /* The lanes past the end become padding. */
    decode_words(&progress, &constants, load(words) | (vector)(load(lane_numbers) >= left));
    if (sum_of(progress.falls) > 0 || progress.epoch[0] - first_epoch > MOST_EPOCHS)
        return DECODE_DECLINED;

    decoding->counts[MUCH_OTHER_WORDS] +=
        sum_of(progress.no_hits - progress.epoch_words) - (LANES - left);
    decoding->counts[MUCH_ELINK_RANGE] += sum_of(progress.no_elink);
    decoding->counts[MUCH_MASKED] += sum_of(progress.masked);
    decoding->counts[MUCH_NO_ADDRESS] += sum_of(progress.no_address);
    decoding->digi_count = (size_t)(progress.next - (struct much_digi *)decoding->digis);
    return DECODE_DONE;
}
