/* The GET4 chip, which reads TOF and the beam monitor: its 64-bit words, and all else that the two
 * detectors share. They differ in their addresses and in two rules. See docs/detectors/tof.md. */
#ifndef CBM_UNPACKER_DETECTORS_WORDS_GET4_H
#define CBM_UNPACKER_DETECTORS_WORDS_GET4_H

#include "unpacker/core/detector.h"
#include "unpacker/detectors/words/channel_map.h"

#include <string.h>

enum {
    GET4_HIT = 0,
    GET4_EPOCH = 1,
    GET4_TYPES = 16,

    GET4_TOT_SHIFT = 4,
    GET4_EPOCH_SHIFT = 8,
    GET4_STAMP_SHIFT = 13,
    GET4_CHANNEL_SHIFT = 32,
    GET4_CHIP_SHIFT = 40, /* a hit's chip is its e-link */

    GET4_TOTS = 1 << 8,
    GET4_EPOCHS = 1 << 24,
    GET4_STAMPS = 1 << 19,
    GET4_CHANNELS = 4,
    GET4_CHIPS = 1 << 8,
    GET4_ALL_CHIPS = GET4_CHIPS - 1,
    GET4_FEB_CHIPS = 8,
    GET4_FEB_CHANNELS = GET4_FEB_CHIPS * GET4_CHANNELS,
    GET4_LINK_CHANNELS = GET4_CHIPS * GET4_CHANNELS,

    GET4_EPOCH_NS = 25600,
};

/* The lower 48 bits of a microslice's last word. */
#define GET4_END UINT64_C(0xdeadbeeeeeef)

/* A clock lasts 6.25 ns and has 112 stamps. */
#define GET4_CLOCK_NS 6.25
#define GET4_CLOCK_STAMPS 112.0

/* Times from here up are those of hits before their timeslice. */
#define GET4_WRAPPED_TIME (GET4_EPOCHS * 0.5 * GET4_EPOCH_NS)

/* Contents can start at any address. */
static inline uint64_t get4_word_at(const uint8_t *content, size_t position)
{
    uint64_t word;
    memcpy(&word, content + sizeof word * position, sizeof word);
    return word;
}

static inline uint32_t get4_type(uint64_t word)
{
    return word % GET4_TYPES;
}

static inline uint32_t get4_chip(uint64_t word)
{
    return (word >> GET4_CHIP_SHIFT) % GET4_CHIPS;
}

static inline uint32_t get4_epoch(uint64_t word)
{
    return (word >> GET4_EPOCH_SHIFT) % GET4_EPOCHS;
}

/* The counter at a Unix time. CbmRoot divides in doubles, which can round a time up by 128 ns. */
static inline uint32_t get4_epoch_at(uint64_t nanoseconds)
{
    return (uint64_t)((double)nanoseconds / GET4_EPOCH_NS) % GET4_EPOCHS;
}

/* The fields of an address. Each is cut to its width, so module -1 becomes 127. */
struct get4_place {
    int32_t type, module, counter, side, strip;
};

static inline uint32_t get4_address(struct get4_place place)
{
    const uint32_t system = 6;
    return (uint32_t)place.strip % 64 << 22 | (uint32_t)place.side % 2 << 21 |
           (uint32_t)place.counter % 64 << 15 | (uint32_t)place.type % 16 << 11 |
           (uint32_t)place.module % 128 << 4 | system;
}

enum {
    GET4_BAD_SIZE = DECODER_COUNTERS,
    GET4_BAD_START,
    GET4_BAD_EPOCH,
    GET4_BAD_END,
    GET4_CHIP_EPOCHS,
    GET4_OTHER_WORDS,
    GET4_ELINK_RANGE,
    GET4_NO_ADDRESS,
    GET4_TIME_WRAPPED,
    GET4_COUNTERS
};

struct get4_digi {
    double time;
    uint16_t channel;
    uint8_t tot;
};

/* A route has all that the vector code needs of a channel. It is the time offset as a double, whose
 * lower bits are 0 since that is a whole number of 33 bits. They hold the row and these marks. */
enum {
    GET4_ROUTE_NO_ADDRESS = 1 << 16,
    GET4_ROUTE_NO_ELINK = 1 << 17,
    GET4_ROUTE_LOWER_BITS = (1 << 18) - 1,
};

/* The state of either detector. */
struct get4 {
    bool verbatim;
    /* The two rules in which BMON differs. */
    bool trusts_first_epoch; /* even if it is that of a single chip */
    bool never_keeps_address_0;

    uint32_t elink_count; /* of each link */
    struct channel_map map;
    double *time_offsets; /* ns, subtracted; for each e-link of each link */
    uint64_t *routes;     /* by link, chip and channel */
};

static inline bool get4_keeps_address_0(const struct get4 *get4)
{
    return get4->verbatim && !get4->never_keeps_address_0;
}

/* Where a microslice's decoder stands. */
struct get4_clock {
    uint32_t origin; /* the counter at the start of the timeslice */
    uint32_t epoch;  /* since then */
};

/* Checks a microslice's size and its first and last word, and takes the first. Counts the fault if
 * it returns false. */
bool get4_start_microslice(const struct get4 *get4, struct decoding *decoding,
                           struct get4_clock *clock);

static inline void get4_take_epoch(struct get4_clock *clock, uint64_t word, uint64_t *counts)
{
    if (get4_chip(word) == GET4_ALL_CHIPS)
        clock->epoch = (get4_epoch(word) - clock->origin) % GET4_EPOCHS;
    else
        counts[GET4_CHIP_EPOCHS]++;
}

decoder get4_decode, get4_decode_avx512, get4_decode_avx2;

#endif
