/* The one body of the vector decoders of TRD2D. The file that includes it has included one of
 * words/vector_*.h, and defined DECODER as the function's name. */
#include "unpacker/detectors/trd2d/trd2d_hits.h"

_Static_assert(sizeof(struct trd2d_route) == 4 && sizeof(struct trd2d_calibration) == 16 &&
                   sizeof(struct trd2d_hit) == 8 && offsetof(struct trd2d_digi, dt) == 15,
               "these are loaded and stored as numbers");

enum {
    /* The clocks of this many words stay within 32 bits. */
    MOST_WORDS = 1 << 24,
    /* With these a time stays within 31. */
    MOST_CLOCKS = 1 << 27,
    MOST_OFFSET_NS = 1 << 28,
};

/* Gives the charges, and MAY_BE_ECHO in the upper halves. Sets the mask of the lanes with noise. */
TARGET static inline vector calibrate(const struct trd2d_calibration *module, float reference,
                                      vector word, vector route, unsigned *noise)
{
    const uint32_t *numbers = (const uint32_t *)module;
    vector first = 4 * ((route >> 16 & SIGNAL_BITS) >> SIGNAL_NUMBER_SHIFT);
    floats gain = (floats)look_up_32(numbers, first);
    floats baseline = (floats)look_up_32(numbers + 1, first);
    vector thresholds = look_up_32(numbers + 2, first), threshold = thresholds & UINT16_MAX;

    vector raw = word & 0x3fff, value = ((raw ^ 8192) - (~raw >> 13 & 1)) / 4;
    *noise = signs(-threshold & (value - threshold - 1));
    floats scaled = (__builtin_convertvector((signed_vector)value, floats) - reference) * gain;
    floats real = scaled - baseline + reference;
    real = (floats)((signed_vector)real & (real > -0x1p31F) & (real < 0x1p31F));
    signed_vector charge = __builtin_convertvector(real, signed_vector) & UINT16_MAX;
    vector may_be_echo = (vector)(charge < (signed_vector)(thresholds >> 16)) << 31;
    return ((vector)(charge | (charge >= TRD2D_CHARGES)) % TRD2D_CHARGES) | may_be_echo;
}

TARGET __attribute__((always_inline)) static inline void
collect_vectors(struct trd2d_microslice *slice, const bool is_old)
{
    const struct trd2d_layout at = trd2d_layout(is_old);
    const uint32_t *routes = (const uint32_t *)slice->link->routes[!is_old];
    const struct trd2d_calibration *module = slice->trd2d->calibrations[slice->link->module];
    const float reference = slice->trd2d->reference_signal;
    const uint8_t *words = slice->decoding->content;
    const size_t count = slice->flushed_words / LANES * LANES;
    struct trd2d_hit *hit = slice->hits;
    vector epoch_clock = (vector){0} + (uint32_t)slice->epoch_clock;
    size_t bad = 0, self_triggered = 0, unconnected = 0, noisy = 0;
    for (size_t i = 0; i < count; i += LANES) {
        vector word = load(words + 4 * i), channel = (word >> at.channel_shift) % TRD2D_CHANNELS;
        vector is_epoch = word << (31 - at.epoch_bit); /* in the sign, as the next one */
        vector starts_epoch = is_epoch & (channel - 1);
        vector clocks_passed = running_sum((starts_epoch >> 31) * EPOCH_CLOCKS);
        vector fasp = (word >> at.fasp_shift) % TRD2D_LINK_FASPS;
        vector route = look_up_32(routes, fasp * TRD2D_CHANNELS + channel);
        vector clock = epoch_clock + clocks_passed + (word >> at.label_shift) % EPOCH_CLOCKS +
                       (route & UINT16_MAX);
        epoch_clock += last_lane(clocks_passed);

        unsigned kept = signs(~is_epoch), noise = 0;
        vector charge;
        if (is_old) {
            unsigned ends = kept & signs(word << (31 - OLD_END_BIT));
            kept &= ~ends;
            bad += (size_t)__builtin_popcount(ends);
            self_triggered +=
                (size_t)__builtin_popcount(kept & signs(word << (31 - OLD_SELF_TRIGGERED_BIT)));
            charge = (word >> OLD_VALUE_SHIFT) % TRD2D_CHARGES;
        } else {
            bad += (size_t)__builtin_popcount(signs(is_epoch & ~starts_epoch));
            charge = calibrate(module, reference, word, route, &noise);
        }
        unconnected += (size_t)__builtin_popcount(kept & signs(route));
        kept &= ~signs(route);
        noisy += (size_t)__builtin_popcount(kept & noise);
        kept &= ~noise;
        store_pairs(hit, kept, clock, (route >> 16 << 16) | charge);
        hit += __builtin_popcount(kept);
    }
    slice->next_word = count;
    slice->epoch_clock = epoch_clock[0];
    slice->hit_count = (size_t)(hit - slice->hits);
    uint64_t *counts = slice->decoding->counts;
    counts[TRD2D_BAD_WORDS] += bad;
    counts[TRD2D_SELF_TRIGGERED] += self_triggered;
    counts[TRD_UNCONNECTED] += unconnected;
    counts[TRD2D_NOISE] += noisy;
}

TARGET static void start_collecting(struct trd2d_microslice *slice)
{
    if (slice->flushed_words > MOST_WORDS)
        return;
    if (slice->is_old)
        collect_vectors(slice, true);
    else
        collect_vectors(slice, false);
}

/* Of each run of set bits, keeps the first, the third and so on. Adding its lowest bit clears a
 * run, which tells those that start at an even place from the others. */
static inline unsigned every_other_bit(unsigned bits)
{
    const unsigned even = 0x55555555, starts = bits & ~(bits << 1);
    return bits & (even ^ (bits + (starts & even)));
}

/* Where all hits have a charge and none may be an echo, a digi is one hit or two neighbours. */
TARGET static bool try_joining(const struct trd2d_microslice *slice, unsigned pad,
                               const struct trd2d_hit *hits, size_t count)
{
    static const uint32_t lane_bits[] = {1,   2,   4,    8,    16,   32,   64,    128,
                                         256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const int64_t offset = pad_offset(slice, pad);
    if (offset < -MOST_OFFSET_NS || offset > MOST_OFFSET_NS)
        return false;
    struct decoding *decoding = slice->decoding;
    struct trd2d_digi *digis = decoding->digis, *digi = digis + decoding->digi_count;
    const uint32_t place = pad | (uint32_t)slice->address_row << 16;
    unsigned unusual = 0, joined = 0; /* bit 0 of `joined` comes from the last vector */
    size_t incomplete = 0;
    for (size_t i = 0; i < count; i += LANES, joined >>= LANES) {
        unsigned present = count - i > LANES ? (2U << LANES) - 1 : (1U << (count - i)) - 1;
        vector clock, rest, next_clock, next_rest;
        split_pairs(hits + i, &clock, &rest);
        split_pairs(hits + i + 1, &next_clock, &next_rest);
        vector gap = next_clock - clock, same_side = ~(rest ^ next_rest) & SIGNAL_IS_RECT << 16;
        unsigned fitting = below((gap + MOST_CLOCKS_APART) | same_side, 2 * MOST_CLOCKS_APART + 1);
        unsigned pairs = every_other_bit(fitting & present >> 1 & ~joined);
        joined |= pairs << 1;

        /* A pair has the clock of its tilted side. */
        vector is_pair = (vector)((load(lane_bits) & pairs) != 0);
        vector is_rect = (vector)((signed_vector)(rest << 15) >> 31);
        vector own = rest & UINT16_MAX, other = next_rest & is_pair & UINT16_MAX;
        vector swap = (own ^ other) & is_rect, charges = (own ^ swap) | (other ^ swap) << 16;
        gap &= is_pair;
        clock += gap & is_rect;
        vector time = 12 * clock + clock / 2 - (uint32_t)offset, dt = (gap ^ is_rect) - is_rect;

        unusual |= signs(rest | (own - 1) | time | -(clock / MOST_CLOCKS)) & present;
        unsigned made = present & ~joined & ((1U << LANES) - 1);
        unsigned lost = made & signs((own | other) << 16);
        incomplete += (size_t)__builtin_popcount(lost);
        store_full_digis(digi, made & ~lost, time, charges, place | dt << 24);
        digi += __builtin_popcount(made & ~lost);
    }
    if (unusual)
        return false;
    decoding->digi_count = (size_t)(digi - digis);
    decoding->counts[TRD2D_INCOMPLETE] += incomplete;
    return true;
}

TARGET enum decode_result DECODER(const void *state, struct decoding *decoding)
{
    return trd2d_decode_with(state, decoding, (struct trd2d_steps){start_collecting, try_joining});
}
