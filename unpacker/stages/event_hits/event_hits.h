/* The stage that gives each event its STS hits: those whose times lie in the window of its STS
 * digis. It runs if there are both events and hits.
 *
 * Hits are ordered by module first, so an event's hits are one range of rows in each module. The
 * table has a row for each such range that is not empty, by event and then by module. */
#ifndef CBM_UNPACKER_STAGES_EVENT_HITS_EVENT_HITS_H
#define CBM_UNPACKER_STAGES_EVENT_HITS_EVENT_HITS_H

#include "unpacker/core/backend.h"

enum event_hit_column {
    EVENT_HITS_TIME,  /* of the event */
    EVENT_HITS_EVENT, /* its number within the timeslice */
    EVENT_HITS_MODULE,
    EVENT_HITS_FIRST, /* a run adds these two (content_add_range) */
    EVENT_HITS_COUNT,
};

enum {
    COUNT_EVENT_HITS
};

/* The state of an instance. */
struct event_hit_settings {
    double low, high; /* ns around the event's time */
    /* Hand on only the hits that lie in events, and the clusters that those are made of. */
    bool events_only;
    size_t events, clusters, hits, ranges; /* the numbers of the tables */
    size_t module_count;
};

backend_creator event_hits_create;

#endif
