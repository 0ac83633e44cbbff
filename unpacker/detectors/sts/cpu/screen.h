/* The rules that need the input order: ADC cuts, masks and duplicates. A part is screened when it
 * has been loaded, and a masked or repeated hit is overwritten with a dummy word.
 *
 * Whether a hit is a duplicate depends only on the hit before it on its channel. So threads screen
 * their parts side by side, and leave each channel's first hit open until the timeslice is planned.
 */
#ifndef CBM_UNPACKER_SCREEN_H
#define CBM_UNPACKER_SCREEN_H

#include "unpacker/detectors/sts/cpu/kernels.h"

/* A run whose times can lie out of range, with its true epoch. */
struct doubtful_run {
    struct run run;
    int64_t epoch;
};

/* What screening consecutive parts leaves for later. Starts as {0}. */
struct open_questions {
    struct buffer channels, runs;
    size_t channel_count, channels_closed, run_count;
};

/* One per thread. Starts as {0}. */
struct screen {
    const struct kernels *kernels;
    const struct rule_tables *tables;
    uint8_t *raw;
    struct open_questions *questions;
    struct buffer last_tags; /* by channel of the current link; short ones, to fit the cache */
    uint32_t link;
    int64_t first_epoch; /* that a short tag can have */
};

/* Set the first four members before, and call screen_end after the last run. */
int screen_run(struct screen *screen, const struct run *run, int64_t epoch, uint64_t *counts,
               struct error *error);
void screen_end(struct screen *screen);

/* Call it for all questions of all timeslices in input order. `last_tags` has an entry for each
 * channel of the tables, zero at first. Counts the last duplicates and the times out of range. */
void screen_settle(struct open_questions *questions, const struct rule_tables *tables, uint8_t *raw,
                   uint64_t *last_tags, struct counters *links);

#endif
