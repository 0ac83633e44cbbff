/* What TRD and TRD2D share: their addresses, the range of their times, and CbmRoot's digi. */
#ifndef CBM_UNPACKER_DETECTORS_WORDS_TRD_COMMON_H
#define CBM_UNPACKER_DETECTORS_WORDS_TRD_COMMON_H

#include "unpacker/core/detector.h"
#include "unpacker/parameters/yaml_tree.h"

enum {
    TRD_MOST_LINKS = 1024,
    TRD_PADS = 1 << 12, /* that a digi can name */
    TRD_SYSTEM_NUMBER = 5,
};

/* The counters that both have. Their own go on from TRD_COMMON_COUNTERS. */
enum {
    TRD_BAD_TIME = DECODER_COUNTERS,
    TRD_UNCONNECTED,
    TRD_TIME_OVERFLOW,
    TRD_COMMON_COUNTERS
};

// clang-format off
#define TRD_COUNTER_SPECS(detector)                                                                \
    DECODER_COUNTER_SPECS(detector),                                                               \
    [TRD_BAD_TIME] = {"bad_time",                                                                  \
        detector " microslices that start outside their timeslice", true, true},                   \
    [TRD_UNCONNECTED] = {"unconnected", detector " hits of a channel without a pad", true, true},  \
    [TRD_TIME_OVERFLOW] = {"time_overflow",                                                        \
        detector " hits 2^31 ns or more from the start of their timeslice", true, true}
// clang-format on

static inline uint32_t trd_address(uint32_t module_id)
{
    return (module_id & 0x7ff0) | TRD_SYSTEM_NUMBER;
}

/* Gives the ns from the timeslice's start to the microslice's. Counts one that is out of range, and
 * returns false. */
static inline bool trd_microslice_start(struct decoding *decoding, uint32_t *start)
{
    uint64_t since = decoding->start - decoding->timeslice_start;
    bool is_in_range = decoding->start >= decoding->timeslice_start && since <= INT32_MAX;
    decoding->counts[TRD_BAD_TIME] += !is_in_range;
    *start = (uint32_t)since;
    return is_in_range;
}

/* The top level of either's readout file. */
struct trd_top_level {
    int32_t time_offset;
    struct node links, channels, elink_offsets;
};

/* Refuses more than TRD_MOST_LINKS links. */
int trd_read_top_level(const struct tree *tree, const char *what, struct trd_top_level *top,
                       struct error *error);
int trd_check_end(const struct tree *tree, const struct trd_top_level *top, struct error *error);

/* CbmTrdDigi in an .rra file. */
struct __attribute__((packed, may_alias)) trd_packed_digi {
    uint32_t info; /* the pad in its lowest bits */
    uint32_t charges;
    uint64_t time;
};

enum {
    TRD_INFO_FLAGS_SHIFT = 23, /* the bits above the pad and the address */
};

static inline uint32_t trd_pack_address(uint32_t address)
{
    return (address >> 8 & 0x7f) << 12 | (address >> 4 & 0xf) << 19;
}

static inline uint32_t trd_unpack_address(uint32_t info)
{
    return trd_address((info >> 12 & 0x7f) << 8 | (info >> 19 & 0xf) << 4);
}

#endif
