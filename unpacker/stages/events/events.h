/* The stage that finds triggers, and gives each its event: a range of rows in other tables. */
#ifndef CBM_UNPACKER_STAGES_EVENTS_EVENTS_H
#define CBM_UNPACKER_STAGES_EVENTS_EVENTS_H

#include "unpacker/core/backend.h"
#include "unpacker/stages/events/trigger.h"

extern const struct producer events_producer;

/* Its spec has the trigger's time, a double. A run adds the ranges (content_add_range). */
extern const struct table_spec event_table;

enum {
    COUNT_TRIGGERS,
    COUNT_EVENT_DIGIS,
};

/* The state of an instance. */
struct event_settings {
    struct trigger trigger;
    bool events_only;  /* hand on only the digis that lie in events */
    size_t digi_table; /* the number of the one that triggers */
};

/* Adds the table of the events, with a range of the digis. */
void events_add_table(struct content *content, size_t digi_table);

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

/* On a whole timeslice. With `events_only` it copies the digis that lie in events to `kept`. */
int reference_find_events(const struct event_settings *settings, const struct table *digis,
                          struct event_list *list, struct table *kept, struct error *error);

/* With `events_only` the stage makes the table of the digis anew. */
static inline table_set events_made(const struct instance *instance)
{
    const struct event_settings *settings = instance->state;
    return table_bit(instance->first_table) |
           (settings->events_only ? table_bit(settings->digi_table) : 0);
}

backend_creator events_reference_create, events_cpu_create, events_cuda_create;

#endif
