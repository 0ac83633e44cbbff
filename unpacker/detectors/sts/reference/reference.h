/* What the files of the reference backend share. */
#ifndef CBM_UNPACKER_REFERENCE_H
#define CBM_UNPACKER_REFERENCE_H

#include "unpacker/detectors/sts/rules/counters.h"
#include "unpacker/detectors/sts/sts.h"

struct last_hit {
    int64_t epoch;
    uint32_t clock, adc;
};

struct reference {
    struct backend backend;
    const struct sts_settings *settings;
    size_t first_table;
    struct last_hit (*last_hits)[FEB_CHANNELS]; /* by FEB, through the whole run */
};

struct digi {
    uint32_t time;
    uint32_t order; /* in the input */
    uint16_t module, channel;
    uint8_t adc;
};

/* One stream of a timeslice. */
struct digi_list {
    struct buffer storage;
    uint32_t count;
};

/* Returns the counter that the hit belongs to. `epoch` counts from the timeslice's origin. */
int reference_decode_hit(const struct reference *reference, const struct cabling_link *link,
                         uint32_t word, int64_t epoch, struct digi *digi);

#endif
