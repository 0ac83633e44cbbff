/* Finds triggers and events in the batches of sorted digis as they pass. Between two batches it
 * keeps only those digis that a later trigger or event can reach. */
#ifndef CBM_UNPACKER_EVENT_BUILDER_H
#define CBM_UNPACKER_EVENT_BUILDER_H

#include "unpacker/core/digis.h"
#include "unpacker/stages/events/trigger.h"

/* Digis are numbered through their timeslice. */
struct event_progress {
    int64_t tail_first, batch_first; /* the numbers of row 0 of `tail` and of the batch */
    int64_t earliest;                /* the first digi that a trigger's window may hold */
    int64_t dead_until;              /* a time, while `is_dead` */
    bool is_dead;
    int64_t event_first, event_end; /* of the last event */
    int64_t kept;                   /* digis in events so far */
};

/* Starts with the first two members set and the rest zero. */
struct event_builder {
    const struct trigger *trigger;
    bool events_only;

    struct event_progress progress;
    struct digis tail, spare, selection;
    struct events waiting; /* triggers whose events may yet get more digis */
    size_t waiting_done;
};

/* Gives the batch the events that are complete with it. With `events_only` it also replaces its
 * digis by theirs. */
int event_builder_take(struct event_builder *builder, struct batch *batch, struct error *error);
void event_builder_free(struct event_builder *builder);

#endif
