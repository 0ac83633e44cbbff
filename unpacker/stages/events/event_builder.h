/* Finds triggers and events in the batches of sorted digis as they pass. Between two batches it
 * keeps only those digis that a later trigger or event can reach. */
#ifndef CBM_UNPACKER_EVENT_BUILDER_H
#define CBM_UNPACKER_EVENT_BUILDER_H

#include "unpacker/stages/events/event_list.h"

/* Digis are numbered through their timeslice. */
struct event_progress {
    int64_t tail_first, batch_first; /* the numbers of row 0 of `tail` and of the batch */
    int64_t earliest;                /* the first digi that a trigger's window may hold */
    int64_t dead_until;              /* a time, while `is_dead` */
    bool is_dead;
    int64_t event_first, event_end; /* of the last event */
    int64_t kept;                   /* digis in events so far */
};

struct event_builder {
    const struct event_settings *settings;
    struct event_progress progress;
    struct table tail, spare, selection;
    struct event_list waiting; /* triggers whose events may yet get more digis */
    size_t waiting_done;
    struct event_list built; /* the events that the last batch has completed */
};

void event_builder_start(struct event_builder *builder, const struct event_settings *settings,
                         const struct table_spec *digis);
/* With `events_only` it replaces the digis by those of the events that it builds. */
int event_builder_take(struct event_builder *builder, struct table *digis, bool ends_timeslice,
                       struct error *error);
void event_builder_free(struct event_builder *builder);

#endif
