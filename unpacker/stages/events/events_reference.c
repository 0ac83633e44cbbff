/* Events as docs/events.md states them. All times are compared as doubles. */
#include "unpacker/stages/events/whole_timeslice.h"

struct range {
    size_t first, end;
};

/* Triggers come in the order of their times, so neither end ever moves back. */
static void move_range(struct range *range, const struct table *digis, double from, double to)
{
    while (range->first < digis->rows && table_real(digis, 0, range->first) < from)
        range->first++;
    if (range->end < range->first)
        range->end = range->first;
    while (range->end < digis->rows && table_real(digis, 0, range->end) <= to)
        range->end++;
}

static int build_event(struct event_search *search, double time, struct range *ranges,
                       struct error *error)
{
    const struct event_settings *settings = search->settings;
    struct table *events = search->events;
    if (table_grow(events, events->rows + 1, error) < 0)
        return -1;
    ((double *)events->columns[0])[events->rows] = time;
    for (size_t i = 0; i < EVENT_DETECTORS; i++) {
        const struct event_source *source = &settings->sources[i];
        const struct event_part *part = &settings->config.parts[i];
        const struct table *digis = &search->whole[source->table];
        if (events_hold(settings, i))
            move_range(&ranges[i], digis, time + part->low, time + part->high);
        const size_t count = ranges[i].end - ranges[i].first;
        if (!selector_accepts(&source->selector, digis, ranges[i].first, count, search->marks))
            return 0;
        if (source->is_unpacked) {
            event_firsts(events, source)[events->rows] = (uint32_t)ranges[i].first;
            event_counts(events, source)[events->rows] = (uint32_t)count;
        }
    }
    events->rows++;
    return 0;
}

int reference_find_events(struct event_search *search, struct error *error)
{
    const struct event_config *config = &search->settings->config;
    const struct table *digis = &search->whole[search->settings->sources[config->detector].table];
    struct range ranges[EVENT_DETECTORS] = {0};
    for (size_t first = 0, last = 0; last < digis->rows;) {
        const double now = table_real(digis, 0, last);
        while (now - table_real(digis, 0, first) > config->window)
            first++;
        if (last - first + 1 < config->threshold) {
            last++;
            continue;
        }
        search->triggers++;
        if (build_event(search, 0.5 * (now + table_real(digis, 0, first)), ranges, error) < 0)
            return -1;
        last++;
        while (last < digis->rows && table_real(digis, 0, last) - now <= config->dead_time)
            last++;
        first = last;
    }
    return 0;
}

struct backend *events_reference_create(const struct instance *instance,
                                        const struct backend_request *request, struct error *error)
{
    return whole_timeslice_create(instance, request, reference_find_events, 1, error);
}
