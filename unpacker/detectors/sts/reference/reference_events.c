/* The trigger as docs/unpack.md states it, on a whole timeslice. */
#include "unpacker/detectors/sts/reference/reference.h"

static int find_triggers(const struct trigger *trigger, struct digi_list *list, struct error *error)
{
    const struct digi *digis = list->storage.data;
    for (uint32_t first = 0, last = 0; last < list->count;) {
        while (digis[last].time - digis[first].time > trigger->window)
            first++;
        if (last - first + 1 < trigger->threshold) {
            last++;
            continue;
        }
        struct event event = {.doubled_time = digis[first].time + digis[last].time};
        if (events_add(&list->events, event, error) < 0)
            return -1;
        uint32_t next = last + 1;
        while (next < list->count && digis[next].time - digis[last].time <= trigger->dead_time)
            next++;
        first = last = next;
    }
    return 0;
}

/* Triggers come in the order of their times, so neither end of an event ever moves back. */
static void find_ranges(const struct trigger *trigger, struct digi_list *list)
{
    const struct digi *digis = list->storage.data;
    uint32_t first = 0, end = 0;
    for (size_t i = 0; i < list->events.count; i++) {
        struct event *event = &list->events.list[i];
        int64_t time = event->doubled_time;
        while (first < list->count && 2 * (int64_t)digis[first].time < time + trigger->doubled_low)
            first++;
        end = end > first ? end : first;
        while (end < list->count && 2 * (int64_t)digis[end].time <= time + trigger->doubled_high)
            end++;
        event->first = first;
        event->count = end - first;
    }
}

static void keep_events_only(struct digi_list *list)
{
    struct digi *digis = list->storage.data;
    uint32_t next = 0, removed = 0;
    for (size_t i = 0; i < list->events.count; i++) {
        struct event *event = &list->events.list[i];
        for (; next < event->first; next++)
            removed++;
        for (; next < event->first + event->count; next++)
            digis[next - removed] = digis[next];
        event->first -= removed;
    }
    list->count = next - removed;
}

int reference_find_events(const struct unpack_settings *settings, struct digi_list *list,
                          struct error *error)
{
    list->events.count = 0;
    if (settings->trigger.threshold == 0)
        return 0;
    if (find_triggers(&settings->trigger, list, error) < 0)
        return -1;
    find_ranges(&settings->trigger, list);
    if (settings->events_only)
        keep_events_only(list);
    return 0;
}
