/* What the two files of the reference backend share. */
#ifndef CBM_UNPACKER_REFERENCE_H
#define CBM_UNPACKER_REFERENCE_H

#include "unpacker/unpack.h"

struct digi {
    uint32_t time;
    uint32_t order; /* in the input */
    uint16_t module, channel;
    uint8_t adc;
};

/* All of one timeslice. */
struct digi_list {
    struct buffer storage;
    uint32_t count;
    struct events events;
};

/* On sorted digis. With `events_only` it removes those that lie in no event. */
int reference_find_events(const struct unpack_settings *settings, struct digi_list *list,
                          struct error *error);

#endif
