/* The reference decoder of TRD2D; trd2d_hits.h has its outline. */
#include "unpacker/detectors/trd2d/trd2d_hits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct word {
    uint32_t bits;
    bool is_epoch;
    unsigned fasp, channel, label;
};

static inline struct word read_word(const struct trd2d_microslice *slice, size_t position)
{
    const struct trd2d_layout at = trd2d_layout(slice->is_old);
    uint32_t bits;
    memcpy(&bits, slice->decoding->content + 4 * position, sizeof bits);
    return (struct word){bits, bits >> at.epoch_bit & 1, (bits >> at.fasp_shift) % TRD2D_LINK_FASPS,
                         (bits >> at.channel_shift) % TRD2D_CHANNELS,
                         (bits >> at.label_shift) % EPOCH_CLOCKS};
}

/* CbmRoot holds the hits of a FASP back until an epoch or another FASP follows. Gives the number of
 * words before those that are still held at the end. */
static size_t count_flushed_words(const struct trd2d_microslice *slice)
{
    int held_fasp = -1;
    size_t count = slice->decoding->size / 4;
    for (; count > 0; count--) {
        struct word word = read_word(slice, count - 1);
        if (word.is_epoch ? word.channel == 0 : held_fasp >= 0 && (int)word.fasp != held_fasp)
            break;
        if (!word.is_epoch)
            held_fasp = (int)word.fasp;
    }
    return count;
}

/* Returns false for noise. */
static bool calibrate(const struct trd2d_microslice *slice, uint32_t word, struct trd2d_hit *hit)
{
    const struct trd2d_calibration *calibration =
        &slice->trd2d->calibrations[slice->link->module][hit->signal >> SIGNAL_NUMBER_SHIFT];
    uint32_t raw = word & 0x3fff, value = (raw < 8192 ? raw + 8191 : raw - 8192) / 4;
    if (calibration->threshold > 0 && value <= calibration->threshold)
        return false;
    float reference = slice->trd2d->reference_signal;
    float scaled = ((float)value - reference) * calibration->gain;
    float real = scaled - calibration->baseline + reference;
    /* As in CbmRoot on x86-64, a negative result wraps around to a high charge. */
    uint16_t charge = fabsf(real) < 0x1p31F ? (uint16_t)(int32_t)real : 0;
    hit->charge = MIN(charge, TRD2D_CHARGES - 1);
    hit->signal |= charge < calibration->echo_threshold ? MAY_BE_ECHO : 0;
    return true;
}

static void collect_hit(struct trd2d_microslice *slice, struct word word)
{
    uint64_t *counts = slice->decoding->counts;
    struct trd2d_route route =
        slice->link->routes[!slice->is_old][word.fasp * TRD2D_CHANNELS + word.channel];
    /* The highest clock is 53 s, far beyond the time of any digi. */
    uint64_t clock = MIN(slice->epoch_clock + word.label + route.delay, UINT32_MAX);
    struct trd2d_hit hit = {(uint32_t)clock, (word.bits >> OLD_VALUE_SHIFT) % TRD2D_CHARGES,
                            route.signal};
    if (slice->next_word >= slice->flushed_words)
        counts[TRD2D_UNFLUSHED]++;
    else if (route.signal == NO_SIGNAL)
        counts[TRD_UNCONNECTED]++;
    else if (!slice->is_old && !calibrate(slice, word.bits, &hit))
        counts[TRD2D_NOISE]++;
    else
        slice->hits[slice->hit_count++] = hit;
}

static void collect_hits(struct trd2d_microslice *slice)
{
    uint64_t *counts = slice->decoding->counts;
    for (; slice->next_word < slice->decoding->size / 4; slice->next_word++) {
        struct word word = read_word(slice, slice->next_word);
        if (word.is_epoch && word.channel == 0) {
            slice->epoch_clock += EPOCH_CLOCKS;
        } else if (word.is_epoch) {
            counts[TRD2D_BAD_WORDS] += !slice->is_old;
        } else if (slice->is_old && word.bits >> OLD_END_BIT & 1) {
            counts[TRD2D_BAD_WORDS]++;
        } else {
            counts[TRD2D_SELF_TRIGGERED] += slice->is_old & word.bits >> OLD_SELF_TRIGGERED_BIT;
            collect_hit(slice, word);
        }
    }
}

static inline size_t pad_of(struct trd2d_hit hit)
{
    return (size_t)(hit.signal & SIGNAL_BITS) >> SIGNAL_PAD_SHIFT;
}

/* A stable counting sort. Those of a pad then lie from its `firsts` up to the next pad's.
 *
 * The old electronics deliver each charge with the next hit of the same pad and side. So this goes
 * backwards, and hands each charge to the hit before. Hits without a charge take no part in that.
 */
static void group_by_pad(const struct trd2d_microslice *slice, struct trd2d_hit *grouped,
                         uint32_t firsts[TRD2D_PADS + 1])
{
    const struct trd2d_hit *hits = slice->hits;
    const bool are_charges_late = slice->is_old;
    uint16_t later_charges[TRD2D_PADS][2];
    for (size_t i = 0; i < slice->hit_count; i++)
        firsts[pad_of(hits[i])]++;
    for (uint32_t pad = 0, end = 0; pad < TRD2D_PADS; pad++) {
        firsts[pad] = end += firsts[pad];
        later_charges[pad][0] = later_charges[pad][1] = CHARGE_NEVER_CAME;
    }
    firsts[TRD2D_PADS] = (uint32_t)slice->hit_count;
    for (size_t i = slice->hit_count; i-- > 0;) {
        struct trd2d_hit *placed = &grouped[--firsts[pad_of(hits[i])]];
        *placed = hits[i];
        if (are_charges_late && hits[i].charge > 0) {
            uint16_t *later = &later_charges[pad_of(hits[i])][hits[i].signal & SIGNAL_IS_RECT];
            placed->charge = *later;
            *later = hits[i].charge;
        }
    }
}

/* A digi that hits can still join. */
struct open_digi {
    int64_t clock;
    uint16_t charges[2]; /* tilt and rect */
    int8_t dt;
};

static void close_digi(const struct trd2d_microslice *slice, unsigned pad, struct open_digi digi)
{
    struct decoding *decoding = slice->decoding;
    int64_t ns = 25 * digi.clock / 2, time = ns - pad_offset(slice, pad);
    if (time < 0)
        time = slice->is_old ? ns : 0;
    if ((digi.charges[0] | digi.charges[1]) & CHARGE_NEVER_CAME) {
        decoding->counts[TRD2D_INCOMPLETE]++;
    } else if (time > INT32_MAX) {
        decoding->counts[TRD_TIME_OVERFLOW]++;
    } else {
        struct trd2d_digi *digis = decoding->digis;
        digis[decoding->digi_count++] =
            (struct trd2d_digi){(uint64_t)time, digi.charges[0],    digi.charges[1],
                                (uint16_t)pad,  slice->address_row, digi.dt};
    }
}

/* `gap` is the number of clocks since the pad's last digi. */
static bool is_echo(const struct trd2d_microslice *slice, struct trd2d_hit hit, int64_t gap)
{
    size_t number = (size_t)(hit.signal & SIGNAL_BITS) >> SIGNAL_NUMBER_SHIFT;
    const struct trd2d_calibration *noise =
        &slice->trd2d->calibrations[slice->link->module][number];
    return hit.signal & MAY_BE_ECHO &&
           llabs(25 * gap - 2 * noise->echo_delay) < 2 * noise->echo_window;
}

/* `count` is at least 1. */
static void join_hits(const struct trd2d_microslice *slice, unsigned pad,
                      const struct trd2d_hit *hits, size_t count)
{
    struct open_digi digi = {.clock = hits[0].clock};
    digi.charges[hits[0].signal & SIGNAL_IS_RECT] = hits[0].charge;
    for (const struct trd2d_hit *hit = hits + 1; hit < hits + count; hit++) {
        bool is_rect = hit->signal & SIGNAL_IS_RECT;
        int64_t gap = hit->clock - digi.clock;
        if (llabs(gap) <= MOST_CLOCKS_APART && hit->charge > 0 && digi.charges[is_rect] == 0) {
            digi.charges[is_rect] = hit->charge;
            digi.dt = (int8_t)(is_rect ? gap : -gap);
            digi.clock = is_rect ? digi.clock : hit->clock;
        } else if (is_echo(slice, *hit, gap)) {
            slice->decoding->counts[TRD2D_NOISE]++;
        } else {
            close_digi(slice, pad, digi);
            digi = (struct open_digi){.clock = hit->clock};
            digi.charges[is_rect] = hit->charge;
        }
    }
    close_digi(slice, pad, digi);
}

enum decode_result trd2d_decode_with(const struct trd2d *trd2d, struct decoding *decoding,
                                     struct trd2d_steps steps)
{
    uint32_t start;
    if (!trd_microslice_start(decoding, &start))
        return DECODE_DROPPED;
    size_t words = decoding->size / 4;
    if (buffer_reserve(decoding->scratch, 2 * words * sizeof(struct trd2d_hit), decoding->error) <
        0)
        return DECODE_FAILED;
    struct trd2d_microslice slice = {
        .trd2d = trd2d,
        .link = &trd2d->links[decoding->link],
        .decoding = decoding,
        .is_old = decoding->format == TRD2D_FORMAT_OLD,
        .address_row = trd2d->address_rows[trd2d->links[decoding->link].module],
        .epoch_clock = 2 * (start / 25),
        .hits = decoding->scratch->data,
    };
    slice.flushed_words = count_flushed_words(&slice);
    if (steps.start_collecting)
        steps.start_collecting(&slice);
    collect_hits(&slice);

    struct trd2d_hit *grouped = slice.hits + words;
    uint32_t firsts[TRD2D_PADS + 1] = {0};
    group_by_pad(&slice, grouped, firsts);
    for (unsigned pad = 0; pad < TRD2D_PADS; pad++) {
        const struct trd2d_hit *hits = grouped + firsts[pad];
        size_t count = firsts[pad + 1] - firsts[pad];
        if (count > 0 && !(steps.try_joining && steps.try_joining(&slice, pad, hits, count)))
            join_hits(&slice, pad, hits, count);
    }
    return DECODE_DONE;
}

enum decode_result trd2d_decode(const void *state, struct decoding *decoding)
{
    return trd2d_decode_with(state, decoding, (struct trd2d_steps){0});
}
