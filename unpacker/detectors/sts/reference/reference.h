/* What the files of the reference backend share. */
#ifndef CBM_UNPACKER_REFERENCE_H
#define CBM_UNPACKER_REFERENCE_H

#include "unpacker/core/backend.h"

struct last_hit {
    int64_t epoch;
    uint32_t clock, adc;
};

struct reference {
    struct backend backend;
    const struct unpack_settings *settings;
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
    struct events events;
};

/* Returns the counter that the hit belongs to. `epoch` counts from the timeslice's origin. */
int reference_decode_hit(const struct reference *reference, const struct cabling_link *link,
                         uint32_t word, int64_t epoch, struct digi *digi);

/* On sorted digis. With `events_only` it removes those that lie in no event. */
int reference_find_events(const struct unpack_settings *settings, struct digi_list *list,
                          struct error *error);

#endif
