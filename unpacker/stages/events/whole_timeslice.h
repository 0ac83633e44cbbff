/* The backend that builds events from the whole tables of a timeslice. */
#ifndef CBM_UNPACKER_STAGES_EVENTS_WHOLE_TIMESLICE_H
#define CBM_UNPACKER_STAGES_EVENTS_WHOLE_TIMESLICE_H

#include "unpacker/stages/events/events.h"

/* One of the pieces into which the digis of the trigger's detector are divided. */
struct event_search {
    const struct event_settings *settings;
    const struct table *whole; /* by table number */
    size_t piece, piece_count;
    struct selector_marks *marks;

    struct table *events; /* empty at first; gets those that are kept */
    uint64_t triggers;
};

typedef int event_finder(struct event_search *search, struct error *error);

/* The first takes only one piece. Both need events_can_trigger. */
event_finder reference_find_events, search_find_events;

struct backend *whole_timeslice_create(const struct instance *instance,
                                       const struct backend_request *request, event_finder *find,
                                       size_t most_pieces, struct error *error);

static inline uint32_t *event_firsts(const struct table *events, const struct event_source *source)
{
    return events->columns[source->column];
}

static inline uint32_t *event_counts(const struct table *events, const struct event_source *source)
{
    return events->columns[source->column + 1];
}

#endif
