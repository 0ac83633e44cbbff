/* The trigger as docs/unpack.md states it, on a whole timeslice. */
#include "common/clock.h"
#include "unpacker/stages/events/events.h"

struct reference {
    struct backend backend;
    const struct instance *instance;
};

struct state {
    struct event_list list;
    struct table kept; /* with `events_only` */
};

static int find_triggers(const struct trigger *trigger, const uint32_t *times, uint32_t count,
                         struct event_list *list, struct error *error)
{
    for (uint32_t first = 0, last = 0; last < count;) {
        while (times[last] - times[first] > trigger->window)
            first++;
        if (last - first + 1 < trigger->threshold) {
            last++;
            continue;
        }
        struct event event = {.doubled_time = times[first] + times[last]};
        if (event_list_add(list, event, error) < 0)
            return -1;
        uint32_t next = last + 1;
        while (next < count && times[next] - times[last] <= trigger->dead_time)
            next++;
        first = last = next;
    }
    return 0;
}

/* Triggers come in the order of their times, so neither end of an event ever moves back. */
static void find_ranges(const struct trigger *trigger, const uint32_t *times, uint32_t count,
                        struct event_list *list)
{
    uint32_t first = 0, end = 0;
    for (struct event *event = list->events; event < list->events + list->count; event++) {
        int64_t time = event->doubled_time;
        while (first < count && 2 * (int64_t)times[first] < time + trigger->doubled_low)
            first++;
        end = end > first ? end : first;
        while (end < count && 2 * (int64_t)times[end] <= time + trigger->doubled_high)
            end++;
        event->first = first;
        event->count = end - first;
    }
}

static int keep_events_only(const struct table *digis, struct event_list *list, struct table *kept,
                            struct error *error)
{
    kept->spec = digis->spec;
    if (table_reserve(kept, digis->rows, error) < 0)
        return -1;
    uint32_t next = 0;
    for (struct event *event = list->events; event < list->events + list->count; event++) {
        uint32_t end = event->first + event->count;
        next = next > event->first ? next : event->first;
        table_append(kept, digis, next, end - next);
        next = end;
        event->first = (uint32_t)kept->rows - event->count;
    }
    return 0;
}

int reference_find_events(const struct event_settings *settings, const struct table *digis,
                          struct event_list *list, struct table *kept, struct error *error)
{
    list->count = 0;
    if (find_triggers(&settings->trigger, digis->columns[0], (uint32_t)digis->rows, list, error) <
        0)
        return -1;
    find_ranges(&settings->trigger, digis->columns[0], (uint32_t)digis->rows, list);
    return settings->events_only ? keep_events_only(digis, list, kept, error) : 0;
}

/* The last batch has the events, and those before it the digis that are kept. */
static int plan(struct backend *backend, struct timeslice_work *work, struct worker *worker)
{
    const struct event_settings *settings = ((struct reference *)backend)->instance->state;
    struct state *state = work->state;
    double last = clock_seconds();
    int status = reference_find_events(settings, &work->whole[settings->digi_table], &state->list,
                                       &state->kept, worker->error);
    worker->seconds[STEP_TRIGGER] += clock_lap(&last);
    work->most_rows = state->kept.rows > state->list.count ? state->kept.rows : state->list.count;
    work->batch_count = batches_for(state->kept.rows) + 1;
    return status;
}

static int fill(struct backend *backend, struct timeslice_work *work, size_t number,
                struct batch *batch, struct worker *worker)
{
    const struct instance *instance = ((struct reference *)backend)->instance;
    const struct state *state = work->state;
    if (number + 1 == work->batch_count)
        return event_list_store(&state->list, &batch->tables[instance->first_table], &(uint32_t){0},
                                worker);
    struct table *digis = &batch->tables[((struct event_settings *)instance->state)->digi_table];
    size_t rows = rows_in_batch(state->kept.rows, number);
    if (table_reserve(digis, rows, worker->error) < 0)
        return -1;
    table_append(digis, &state->kept, number * BATCH_ROWS, rows);
    return 0;
}

static void free_state(void *memory)
{
    struct state *state = memory;
    buffer_free(&state->list.storage);
    table_free(&state->kept);
}

struct backend *events_reference_create(const struct instance *instance,
                                        const struct backend_request *request, struct error *error)
{
    (void)request;
    const struct event_settings *settings = instance->state;
    struct reference *reference = backend_allocate(sizeof *reference, error);
    if (!reference)
        return NULL;
    reference->instance = instance;
    reference->backend = (struct backend){.state_size = sizeof(struct state),
                                          .makes = events_made(instance),
                                          .reads = table_bit(settings->digi_table),
                                          .plan = plan,
                                          .fill = fill,
                                          .free_state = free_state};
    return &reference->backend;
}
