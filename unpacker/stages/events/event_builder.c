#include "unpacker/stages/events/event_builder.h"

#include <string.h>

/* The kept digis and those of the batch, as one series. */
struct series {
    const struct table *tail, *batch;
    const uint32_t *tail_times, *batch_times;
    int64_t first, batch_first, end;
};

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t time_of(const struct series *series, int64_t digi)
{
    return digi >= series->batch_first ? series->batch_times[digi - series->batch_first]
                                       : series->tail_times[digi - series->first];
}

/* The first digi from `low` to `high` - 1 whose doubled time is at least `limit`, else `high`. */
static int64_t bisect(const struct series *series, int64_t low, int64_t high, int64_t limit)
{
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (2 * time_of(series, middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The same up to the end, for an answer that is probably near `low`. */
static int64_t search_forward(const struct series *series, int64_t low, int64_t limit)
{
    int64_t step = 16;
    for (; low + step < series->end && 2 * time_of(series, low + step) < limit; step *= 2)
        low += step;
    return bisect(series, low, smaller(low + step, series->end), limit);
}

static int find_triggers(struct event_builder *builder, const struct series *series,
                         struct error *error)
{
    const struct trigger *trigger = &builder->settings->trigger;
    struct event_progress *progress = &builder->progress;
    for (int64_t first = larger(progress->earliest, series->first);;) {
        if (progress->is_dead) {
            first = search_forward(series, first, 2 * progress->dead_until + 1);
            progress->is_dead = first == series->end;
        }
        progress->earliest = first;
        int64_t last = first + trigger->threshold - 1;
        if (last >= series->end)
            return 0;
        int64_t start = time_of(series, first), end = time_of(series, last);
        if (end - start > trigger->window) {
            /* No window with a digi that is too early for `last` can fill later. Most windows hold
             * a small part of the threshold, so one probe mostly skips nearly all of it. */
            int64_t probe = first + (last - first) * 3 / 4, limit = 2 * (end - trigger->window);
            first = 2 * time_of(series, probe) < limit ? probe + 1
                                                       : bisect(series, first, probe, limit);
            continue;
        }
        if (event_list_add(&builder->waiting,
                           (struct event){.doubled_time = (uint32_t)(start + end)}, error) < 0)
            return -1;
        progress->is_dead = true;
        progress->dead_until = end + trigger->dead_time;
        first = last + 1;
    }
}

static void copy_digis(struct table *to, const struct series *series, int64_t first, int64_t end)
{
    int64_t split = larger(first, smaller(end, series->batch_first));
    if (first < split)
        table_append(to, series->tail, (size_t)(first - series->first), (size_t)(split - first));
    if (split < end)
        table_append(to, series->batch, (size_t)(split - series->batch_first),
                     (size_t)(end - split));
}

static struct event build_event(struct event_builder *builder, const struct series *series,
                                int64_t doubled_time)
{
    struct event_progress *progress = &builder->progress;
    int64_t first = search_forward(series, larger(progress->event_first, series->first),
                                   doubled_time + builder->settings->trigger.doubled_low);
    int64_t first_new = larger(first, progress->event_end);
    int64_t end = search_forward(series, first_new,
                                 doubled_time + builder->settings->trigger.doubled_high + 1);
    int64_t row = builder->settings->events_only ? progress->kept - (first_new - first) : first;
    if (builder->settings->events_only)
        copy_digis(&builder->selection, series, first_new, end);
    progress->kept += end - first_new;
    progress->event_first = first;
    progress->event_end = end;
    return (struct event){(uint32_t)doubled_time, (uint32_t)row, (uint32_t)(end - first)};
}

/* Builds the events that end before the doubled time `now`. */
static int build_events(struct event_builder *builder, const struct series *series, int64_t now,
                        struct error *error)
{
    struct event_list *waiting = &builder->waiting;
    for (; builder->waiting_done < waiting->count; builder->waiting_done++) {
        int64_t doubled_time = waiting->events[builder->waiting_done].doubled_time;
        if (doubled_time + builder->settings->trigger.doubled_high >= now)
            break;
        if (event_list_add(&builder->built, build_event(builder, series, doubled_time), error) < 0)
            return -1;
    }
    if (2 * builder->waiting_done > waiting->count) {
        waiting->count -= builder->waiting_done;
        memmove(waiting->events, waiting->events + builder->waiting_done,
                waiting->count * sizeof *waiting->events);
        builder->waiting_done = 0;
    }
    return 0;
}

/* Keeps the digis that are needed after the doubled time `now`. */
static int keep_tail(struct event_builder *builder, const struct series *series, int64_t now,
                     struct error *error)
{
    int64_t next_trigger = now - 2 * builder->settings->trigger.window;
    if (builder->waiting_done < builder->waiting.count)
        next_trigger =
            smaller(next_trigger, builder->waiting.events[builder->waiting_done].doubled_time);
    int64_t first = bisect(series, series->first, series->end,
                           next_trigger + smaller(builder->settings->trigger.doubled_low, 0));
    builder->progress.batch_first = series->end;
    /* A long tail is copied only when its room runs out. */
    if (first < series->batch_first &&
        builder->tail.rows + series->batch->rows <= builder->tail.capacity) {
        copy_digis(&builder->tail, series, series->batch_first, series->end);
        return 0;
    }
    if (table_reserve(&builder->spare, 2 * (size_t)(series->end - first), error) < 0)
        return -1;
    copy_digis(&builder->spare, series, first, series->end);
    table_swap(&builder->tail, &builder->spare);
    builder->progress.tail_first = first;
    return 0;
}

void event_builder_start(struct event_builder *builder, const struct event_settings *settings,
                         const struct table_spec *digis)
{
    *builder = (struct event_builder){
        .settings = settings, .tail.spec = digis, .spare.spec = digis, .selection.spec = digis};
}

int event_builder_take(struct event_builder *builder, struct table *digis, bool ends_timeslice,
                       struct error *error)
{
    struct event_progress *progress = &builder->progress;
    const struct series series = {&builder->tail,
                                  digis,
                                  builder->tail.columns[0],
                                  digis->columns[0],
                                  progress->tail_first,
                                  progress->batch_first,
                                  progress->batch_first + (int64_t)digis->rows};
    builder->built.count = 0;
    int64_t now = series.end > series.first ? 2 * time_of(&series, series.end - 1) : 0;
    if ((builder->settings->events_only &&
         table_reserve(&builder->selection, (size_t)(series.end - series.first), error) < 0) ||
        find_triggers(builder, &series, error) < 0 ||
        build_events(builder, &series, ends_timeslice ? INT64_MAX : now, error) < 0)
        return -1;
    if (ends_timeslice) {
        *progress = (struct event_progress){0};
        builder->tail.rows = 0;
    } else if (keep_tail(builder, &series, now, error) < 0) {
        return -1;
    }
    if (builder->settings->events_only)
        table_swap(digis, &builder->selection);
    return 0;
}

void event_builder_free(struct event_builder *builder)
{
    table_free(&builder->tail);
    table_free(&builder->spare);
    table_free(&builder->selection);
    buffer_free(&builder->waiting.storage);
    buffer_free(&builder->built.storage);
}
