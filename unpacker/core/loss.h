/* Raw data that give no digis because a whole component or microslice is dropped, and the limit on
 * their share. They are counted in bytes, so that the losses of all detectors add up. */
#ifndef CBM_UNPACKER_CORE_LOSS_H
#define CBM_UNPACKER_CORE_LOSS_H

#include "unpacker/core/detector.h"

#include <stddef.h>

enum loss_cause {
    LOSS_UNKNOWN_LINK,
    LOSS_UNKNOWN_FORMAT,
    LOSS_BLANK_DESCRIPTORS,
    LOSS_DAMAGED_MICROSLICES,
    LOSS_FOREIGN_MICROSLICES,
    LOSS_CAUSES
};

struct link_loss {
    enum loss_cause cause;
    const struct detector *detector; /* NULL if even that is lost */
    uint16_t equipment;
    uint64_t bytes;
};

enum {
    MAX_LISTED_LOSSES = 32
};

/* Where the losses are, for messages. The counters have their sums. Starts as {0}. */
struct losses {
    struct link_loss list[MAX_LISTED_LOSSES];
    size_t count;
    bool has_more;
};

void losses_add(struct losses *losses, struct link_loss loss);

/* The share of the chosen detectors' bytes that was lost. */
double lost_percent(const struct counters *total);

/* Such as "39.1 % of the data (2 MB) are lost: ... link 0x1004 is not in the cabling". */
struct loss_text {
    char text[4096];
};
struct loss_text losses_describe(const struct losses *losses, const struct counters *total);

/* Fails with ERROR_DATA_LOST if more than `max_percent` was lost. */
int losses_check(const struct losses *losses, const struct counters *total, double max_percent,
                 struct error *error);

#endif
