/* The one body of the vector decoders of TOF and BMON. The file that includes it has included one
 * of vector_*.h, and defined DECODER as the function's name.
 *
 * A step takes the words up to the next epoch word, so they share their epoch. A microslice with an
 * epoch that could give a wrapped time is left to the reference. */
#include "unpacker/detectors/words/get4.h"

/* No time offset reaches from here to a wrapped time. */
enum {
    LATEST_EPOCH = GET4_EPOCHS / 4
};

_Static_assert(sizeof(struct get4_digi) == 16 && offsetof(struct get4_digi, tot) == 10,
               "store_wide_digis writes this layout");

/* For numbers below 2^52. AVX2 has no instruction for it. */
TARGET static inline reals to_reals(wide number)
{
    const reals shift = (reals){0} + 0x1p52;
    return (reals)(number | (wide)shift) - shift;
}

TARGET static inline uint32_t lanes_in(unsigned mask)
{
    return (uint32_t)__builtin_popcount(mask);
}

struct progress {
    struct get4_digi *next;
    uint32_t hits, no_elink, no_address;
};

TARGET __attribute__((always_inline)) static inline void
decode_words(struct progress *progress, const uint64_t *routes, uint64_t dropping_marks,
             double epoch_start, wide word, unsigned lanes)
{
    wide chip = (word >> GET4_CHIP_SHIFT) % GET4_CHIPS;
    wide route =
        look_up_64(routes, chip * GET4_CHANNELS + (word >> GET4_CHANNEL_SHIFT) % GET4_CHANNELS);
    unsigned hits = lanes & wide_equal(word % GET4_TYPES, GET4_HIT);
    progress->hits += lanes_in(hits);
    progress->no_elink += lanes_in(hits & ~wide_equal(route & GET4_ROUTE_NO_ELINK, 0));
    progress->no_address += lanes_in(hits & ~wide_equal(route & GET4_ROUTE_NO_ADDRESS, 0));

    reals stamp = to_reals((word >> GET4_STAMP_SHIFT) % GET4_STAMPS);
    reals time = epoch_start + stamp * GET4_CLOCK_NS / GET4_CLOCK_STAMPS -
                 (reals)(route & ~(uint64_t)GET4_ROUTE_LOWER_BITS);
    wide rest = (route & UINT16_MAX) | (word >> GET4_TOT_SHIFT) % GET4_TOTS << 16;
    unsigned kept = hits & wide_equal(route & dropping_marks, 0);
    store_wide_digis(progress->next, kept, (wide)time, rest);
    progress->next += lanes_in(kept);
}

TARGET enum decode_result DECODER(const void *state, struct decoding *decoding)
{
    const struct get4 *get4 = state;
    struct get4_clock clock;
    if (!get4_start_microslice(get4, decoding, &clock))
        return DECODE_DROPPED;
    const uint64_t *routes = get4->routes + (size_t)decoding->link * GET4_LINK_CHANNELS;
    const uint64_t dropping_marks =
        GET4_ROUTE_NO_ELINK | (get4_keeps_address_0(get4) ? 0 : GET4_ROUTE_NO_ADDRESS);
    const uint8_t *content = decoding->content;
    const size_t count = decoding->size / 8;
    struct progress progress = {.next = decoding->digis};
    size_t epoch_words = 0;
    /* Each turn starts at an epoch word that has been taken. */
    for (size_t at = 0; at < count; epoch_words++) {
        if (clock.epoch > LATEST_EPOCH)
            return DECODE_DECLINED;
        double epoch_start = (double)clock.epoch * GET4_EPOCH_NS;
        for (at++;; at += WIDE_LANES) {
            wide word = (wide)load(content + 8 * at);
            unsigned ends = wide_equal(word % GET4_TYPES, GET4_EPOCH);
            if (count - at < WIDE_LANES)
                ends |= 1U << (count - at);
            decode_words(&progress, routes, dropping_marks, epoch_start, word, (ends - 1) & ~ends);
            if (ends) {
                at += (size_t)__builtin_ctz(ends);
                break;
            }
        }
        if (at < count)
            get4_take_epoch(&clock, get4_word_at(content, at), decoding->counts);
    }
    decoding->counts[GET4_OTHER_WORDS] += count - epoch_words - progress.hits;
    decoding->counts[GET4_ELINK_RANGE] += progress.no_elink;
    decoding->counts[GET4_NO_ADDRESS] += progress.no_address;
    decoding->digi_count = (size_t)(progress.next - (struct get4_digi *)decoding->digis);
    return DECODE_DONE;
}
