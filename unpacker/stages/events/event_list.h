/* The events of --trigger, as the streaming and the CUDA backend find them. */
#ifndef CBM_UNPACKER_STAGES_EVENTS_EVENT_LIST_H
#define CBM_UNPACKER_STAGES_EVENTS_EVENT_LIST_H

#include "unpacker/stages/events/events.h"

/* Starts as {0}. */
struct event_list {
    size_t count;
    struct event *events;
    struct buffer storage;
};

/* Makes room for `count` in all, and keeps those that are there. */
int event_list_reserve(struct event_list *list, size_t count, struct error *error);
int event_list_add(struct event_list *list, struct event event, struct error *error);

/* Puts the events into the table, and counts them and their digis. `last_end` is where the event
 * before them ends, or 0 at the start of a timeslice, and moves on. */
int event_list_store(const struct event_list *list, struct table *table, uint32_t *last_end,
                     struct worker *worker);

#endif
