/* A TRD2D microslice is decoded in three steps: its words become hits, these are grouped by pad,
 * and the hits of each pad are joined into digis. The vector code has its own first and third step,
 * and leaves to the reference's what it cannot do. */
#ifndef CBM_UNPACKER_DETECTORS_TRD2D_TRD2D_HITS_H
#define CBM_UNPACKER_DETECTORS_TRD2D_TRD2D_HITS_H

#include "unpacker/detectors/trd2d/trd2d.h"

enum {
    EPOCH_CLOCKS = 128,    /* of 12.5 ns */
    MOST_CLOCKS_APART = 4, /* for the two sides of a digi */
    CHARGE_NEVER_CAME = 0x8000,
    MAY_BE_ECHO = 0x8000, /* beside a hit's signal */
};

/* The vector code takes it as one number. */
struct trd2d_hit {
    uint32_t clock; /* since the start of the timeslice */
    uint16_t charge, signal;
};

/* Where the two formats have their fields. */
struct trd2d_layout {
    unsigned epoch_bit, fasp_shift, channel_shift, label_shift;
};

static inline struct trd2d_layout trd2d_layout(bool is_old)
{
    return is_old ? (struct trd2d_layout){4, 26, 0, 5} : (struct trd2d_layout){31, 25, 21, 14};
}

enum {
    OLD_END_BIT = 12,
    OLD_VALUE_SHIFT = 13,
    OLD_SELF_TRIGGERED_BIT = 25,
};

struct trd2d_microslice {
    const struct trd2d *trd2d;
    const struct trd2d_link *link;
    struct decoding *decoding;
    bool is_old;
    uint8_t address_row;
    size_t flushed_words; /* CbmRoot loses the hits of the others */

    /* The progress of the first step. */
    size_t next_word;
    uint64_t epoch_clock;
    struct trd2d_hit *hits;
    size_t hit_count;
};

/* What is subtracted from the times of a pad, unless they would become negative. */
static inline int64_t pad_offset(const struct trd2d_microslice *slice, unsigned pad)
{
    int64_t offset = slice->trd2d->time_offset;
    if (slice->is_old)
        return offset > 0 ? offset : 0;
    return offset + slice->link->pad_offsets[pad];
}

struct trd2d_steps {
    /* May be NULL. Takes some of the flushed words; the reference goes on from there. */
    void (*start_collecting)(struct trd2d_microslice *slice);
    /* May be NULL. Appends the digis of a pad, or returns false to leave that to the reference. */
    bool (*try_joining)(const struct trd2d_microslice *slice, unsigned pad,
                        const struct trd2d_hit *hits, size_t count);
};

enum decode_result trd2d_decode_with(const struct trd2d *trd2d, struct decoding *decoding,
                                     struct trd2d_steps steps);

#endif
