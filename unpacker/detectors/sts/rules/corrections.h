/* The tables that the production and cbmreco rules add to the routes. */
#ifndef CBM_UNPACKER_CORRECTIONS_H
#define CBM_UNPACKER_CORRECTIONS_H

#include "unpacker/detectors/sts/rules/tables.h"

#include <assert.h>

enum {
    PAYLOAD_P_SIDE = MODULE_CHANNELS / 2 << PAYLOAD_CHANNEL_SHIFT,
    STEP_SHIFT = 5,
    TAG_BITS = 15,                          /* of a tag, below its epoch: clock and ADC */
    LINK_CHANNELS = ELINK_VALUES * 8 * 128, /* at most: every e-link has a FEB of its own */
};

struct link_corrections {
    /* Here a route is the number of the ASIC's first channel within the link, in the place of the
     * payload's channel, and the ADC cut in the place of the ADC. */
    struct link_table channels;

    uint32_t first_channel; /* of this link, among those of all links */

    /* By correction_index. A shift is added to the time, in ns. A step is the same in eighths of a
     * ns, rounded so that integers give the same time, and raised so that it is never negative.
     * Below it lie the bits to flip in the ADC. A negative entry drops the word. */
    double shifts[ELINK_VALUES * ADC_VALUES];
    int32_t steps[ELINK_VALUES * ADC_VALUES];
    uint32_t highest_step;

    bool has_masks;
    bool needs_doubles; /* a shift lies so close below a step that rounding errors matter */
};

/* What holds for all links. */
struct timing {
    bool rounds_first;    /* cbmreco rounds to whole ns before the shift */
    uint32_t moved_side;  /* PAYLOAD_P_SIDE if odd channels move down there, else 0 */
    uint32_t compared;    /* the bits of a tag that make a duplicate; 0 without that rule */
    int64_t offset;       /* subtracted from every time */
    int64_t step_zero;    /* the shift that a step of 0 stands for, in ns */
    uint32_t epoch_reach; /* how many epochs later than its own a step can put a hit */
    int64_t first_valid, last_valid; /* no epoch outside has a digi */
    int64_t first_safe, last_safe;   /* no epoch inside has a hit that is too early or late */
};

struct rule_tables {
    struct link_table *links;
    struct link_corrections *corrections; /* by link; NULL under the plain rules */
    bool *masked;                         /* by channel, counted through all links */
    size_t link_count, channel_count;
    bool has_pulser; /* some link has */
    struct timing timing;
};

struct sts_settings;

/* Frees everything on failure. */
int rule_tables_make(struct rule_tables *tables, const struct sts_settings *settings,
                     struct error *error);
void rule_tables_free(struct rule_tables *tables);

/* Macros, because they serve vectors too. */
#define CORRECTION_INDEX(word)                                                                     \
    (((word) >> WORD_ELINK_SHIFT & (ELINK_VALUES - 1)) * ADC_VALUES |                              \
     ((word) >> WORD_ADC_SHIFT & (ADC_VALUES - 1)))
/* `side` is the route's bit among `moved_side`. An odd channel moves down by 2, but stays there. */
#define CORRECTED_PAYLOAD(word, route, step, side)                                                 \
    (((((route) & ~ROUTE_PULSER) ^ ((word) >> WORD_ADC_SHIFT & PAYLOAD_FROM_WORD) ^                \
       ((step) & (ADC_VALUES - 1))) -                                                              \
      (((word) & (side)) >> 9)) |                                                                  \
     (side))

static_assert(PAYLOAD_P_SIDE == 1 << WORD_CHANNEL_SHIFT, "so `word & side` is set if odd and p");

/* What a channel remembers of its last hit. `low` is the clock times ADC_VALUES plus the ADC. */
HOST_DEVICE static inline uint64_t tag_of(int64_t epoch, uint32_t low)
{
    return (uint64_t)epoch << TAG_BITS | low;
}

/* The time as CbmRoot computes it: negative if too early, and TIME_LIMIT or more if too late. */
HOST_DEVICE static inline int64_t corrected_time(const struct timing *timing, int64_t epoch,
                                                 uint32_t clock, double shift)
{
    if (epoch < 0 || epoch > timing->last_valid)
        return epoch < 0 ? -1 : TIME_LIMIT;
    int64_t eighths = 25 * (epoch * EPOCH_CLOCKS + clock);
    if (timing->rounds_first)
        eighths = (eighths + 4) / 8 * 8;
    eighths -= 8 * timing->offset;
    if (timing->rounds_first && eighths < 0)
        return -1;
    return (int64_t)((double)eighths / 8 + shift);
}

#endif
