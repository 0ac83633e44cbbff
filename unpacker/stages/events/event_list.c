#include "unpacker/stages/events/event_list.h"

int event_list_reserve(struct event_list *list, size_t count, struct error *error)
{
    if (buffer_reserve(&list->storage, count * sizeof *list->events, error) < 0)
        return -1;
    list->events = list->storage.data;
    return 0;
}

int event_list_add(struct event_list *list, struct event event, struct error *error)
{
    if (event_list_reserve(list, list->count + 1, error) < 0)
        return -1;
    list->events[list->count++] = event;
    return 0;
}

int event_list_store(const struct event_list *list, struct table *table, uint32_t *last_end,
                     struct worker *worker)
{
    if (table_reserve(table, list->count, worker->error) < 0)
        return -1;
    double *times = table->columns[0];
    uint32_t *firsts = table->columns[1], *counts = table->columns[2];
    for (size_t i = 0; i < list->count; i++) {
        const struct event *event = &list->events[i];
        times[i] = event->doubled_time / 2.0;
        firsts[i] = event->first;
        counts[i] = event->count;
        uint32_t shared = *last_end > event->first ? *last_end - event->first : 0;
        worker->links->of[COUNT_EVENT_DIGIS] += event->count - shared;
        *last_end = event->first + event->count;
    }
    table->rows = list->count;
    worker->links->of[COUNT_TRIGGERS] += list->count;
    worker->links->of[COUNT_EVENTS] += list->count;
    return 0;
}
