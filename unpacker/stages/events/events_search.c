/* Finds the events of a timeslice in independent pieces, without a walk through all digis.
 *
 * A candidate is a digi that ends a window with enough digis. Whether it triggers depends on the
 * dead times before it. But once a whole window fits between the end of the last candidate's dead
 * time and a row, nothing before that row matters. Pieces start at such quiet rows. Data without
 * any are left to one piece.
 *
 * Triggers are taken in groups, detector by detector. The bisections of a group run in step, so
 * that their cache misses overlap and no branch depends on a time. */
#include "unpacker/stages/events/whole_timeslice.h"

#include <sys/param.h>

#define INLINE __attribute__((always_inline)) static inline

enum {
    GROUP = 128,
};

/* Callers give the type as a constant, and so get code for that type. */
struct times {
    const void *items;
    size_t rows;
    enum column_type type;
};

#define WITH_TIMES(table, function, ...)                                                           \
    ((table)->spec->columns[0].type == TYPE_U32                                                    \
         ? function((struct times){(table)->columns[0], (table)->rows, TYPE_U32}, __VA_ARGS__)     \
     : (table)->spec->columns[0].type == TYPE_U64                                                  \
         ? function((struct times){(table)->columns[0], (table)->rows, TYPE_U64}, __VA_ARGS__)     \
         : function((struct times){(table)->columns[0], (table)->rows, TYPE_F64}, __VA_ARGS__))

INLINE double time_at(struct times times, size_t row)
{
    return times.type == TYPE_U32   ? ((const uint32_t *)times.items)[row]
           : times.type == TYPE_U64 ? (double)((const uint64_t *)times.items)[row]
                                    : ((const double *)times.items)[row];
}

INLINE const void *time_address(struct times times, size_t row)
{
    return (const char *)times.items + row * type_size(times.type);
}

/* Triggers on their way to events. Those that the selector drops leave the list of the kept. */
struct group {
    double times[GROUP];
    size_t count;
    uint8_t kept[GROUP];
    size_t kept_count;
    uint32_t firsts[EVENT_DETECTORS][GROUP], counts[EVENT_DETECTORS][GROUP];
    size_t cursors[EVENT_DETECTORS]; /* no later range starts before these rows */
    size_t spans[EVENT_DETECTORS];   /* by how many rows the last group moved them */
};

/* Moves each row on to the first whose time is at least its limit, or above it. That must lie
 * within `span` rows, or right behind them. */
INLINE void bisect_in_step(struct times times, const double *limits, bool passes_equal,
                           size_t count, size_t span, size_t *rows)
{
    for (; span > 0; span /= 2) {
        const size_t step = span - span / 2;
        for (size_t i = 0; i < count; i++) {
            const double time = time_at(times, rows[i] + step - 1);
            rows[i] += step & -(size_t)(passes_equal ? time <= limits[i] : time < limits[i]);
            __builtin_prefetch(time_address(times, rows[i] + span / 4));
        }
    }
}

/* Most ranges are short, so the ends are first looked for close to the starts. */
INLINE void find_ends(struct times times, const double *limits, size_t count, size_t end,
                      size_t *rows)
{
    size_t span = 8;
    for (size_t i = 0; i < count; i++)
        while (rows[i] + span < end && time_at(times, rows[i] + span) <= limits[i])
            span = 2 * span;
    span = MIN(span, end);
    for (size_t i = 0; i < count; i++)
        rows[i] = MIN(rows[i], end - span);
    bisect_in_step(times, limits, true, count, span, rows);
}

INLINE void find_ranges(struct times times, const struct event_part *part, size_t detector,
                        struct group *group)
{
    const size_t count = group->kept_count, start = group->cursors[detector];
    size_t span = group->spans[detector] + 1, firsts[GROUP], ends[GROUP];
    double lows[GROUP], highs[GROUP], latest = 0;
    for (size_t i = 0; i < count; i++) {
        latest = lows[i] = group->times[group->kept[i]] + part->low;
        highs[i] = group->times[group->kept[i]] + part->high;
        firsts[i] = start;
    }
    while (start + span < times.rows && time_at(times, start + span) < latest)
        span *= 2;
    bisect_in_step(times, lows, false, count, MIN(span, times.rows - start), firsts);
    memcpy(ends, firsts, count * sizeof *ends);
    find_ends(times, highs, count, times.rows, ends);
    for (size_t i = 0; i < count; i++) {
        group->firsts[detector][group->kept[i]] = (uint32_t)firsts[i];
        group->counts[detector][group->kept[i]] = (uint32_t)(MAX(firsts[i], ends[i]) - firsts[i]);
        group->cursors[detector] = firsts[i];
    }
    group->spans[detector] = group->cursors[detector] - start;
}

static void take_detector(const struct event_search *search, size_t detector, struct group *group)
{
    const struct event_settings *settings = search->settings;
    const struct event_source *source = &settings->sources[detector];
    const struct table *digis = &search->whole[source->table];
    const uint32_t *firsts = group->firsts[detector], *counts = group->counts[detector];
    if (events_hold(settings, detector))
        WITH_TIMES(digis, find_ranges, &settings->config.parts[detector], detector, group);
    if (!selector_asks(&source->selector))
        return;
    for (size_t i = 0; i < group->kept_count; i++)
        selector_prefetch(&source->selector, digis, firsts[group->kept[i]]);
    size_t still_kept = 0;
    for (size_t i = 0; i < group->kept_count; i++) {
        const uint8_t event = group->kept[still_kept] = group->kept[i];
        still_kept +=
            selector_accepts(&source->selector, digis, firsts[event], counts[event], search->marks);
    }
    group->kept_count = still_kept;
}

static void append_kept(const struct event_search *search, const struct group *group)
{
    struct table *events = search->events;
    for (size_t i = 0; i < group->kept_count; i++)
        ((double *)events->columns[0])[events->rows + i] = group->times[group->kept[i]];
    for (size_t detector = 0; detector < EVENT_DETECTORS; detector++) {
        const struct event_source *source = &search->settings->sources[detector];
        for (size_t i = 0; source->is_unpacked && i < group->kept_count; i++) {
            const size_t row = events->rows + i;
            event_firsts(events, source)[row] = group->firsts[detector][group->kept[i]];
            event_counts(events, source)[row] = group->counts[detector][group->kept[i]];
        }
    }
    events->rows += group->kept_count;
}

/* Empties the group. Detectors that can drop an event go first, and the STS, which has the most
 * digis, last among them. */
static int build_events(struct event_search *search, struct group *group, struct error *error)
{
    for (size_t i = 0; i < group->count; i++)
        group->kept[i] = (uint8_t)i;
    group->kept_count = group->count;
    search->triggers += group->count;
    group->count = 0;
    for (int selects = 1; selects >= 0; selects--)
        for (size_t i = EVENT_DETECTORS; i-- > 0 && group->kept_count > 0;)
            if (selector_asks(&search->settings->sources[i].selector) == selects)
                take_detector(search, i, group);
    if (table_grow(search->events, search->events->rows + group->kept_count, error) < 0)
        return -1;
    append_kept(search, group);
    return 0;
}

/* The first candidate from `row` to `end` - 1, else `end`. */
INLINE size_t next_candidate(struct times times, const struct event_config *config, size_t row,
                             size_t end)
{
    const size_t span = config->threshold - 1, stride = span / 2;
    const double window = config->window;
    for (row = MAX(row, span); row < end;) {
        const size_t next = row + stride + 1;
        /* The windows of the rows before `next` all hold these digis. */
        if (time_at(times, row) - time_at(times, row - span + stride) <= window)
            for (; row < MIN(next, end); row++)
                if (time_at(times, row) - time_at(times, row - span) <= window)
                    return row;
        row = next;
    }
    return end;
}

/* The first row that can trigger after `row` has. It may lie past the table. */
INLINE size_t end_of_dead_time(struct times times, const struct event_config *config, size_t row)
{
    const double now = time_at(times, row), dead_time = config->dead_time;
    size_t span = 32;
    for (; row + span < times.rows && time_at(times, row + span) - now <= dead_time; span *= 2)
        row += span;
    for (span = MIN(span, times.rows - row); span > 1; span -= span / 2)
        row += span / 2 & -(size_t)(time_at(times, row + span / 2) - now <= dead_time);
    return row + config->threshold;
}

/* The first quiet row among those of a piece, or SIZE_MAX. */
INLINE size_t find_quiet_row(struct times times, const struct event_search *search, size_t piece)
{
    const struct event_config *config = &search->settings->config;
    const size_t start = times.rows * piece / search->piece_count;
    const size_t end = times.rows * (piece + 1) / search->piece_count;
    if (piece == 0 || piece == search->piece_count)
        return start;
    /* At worst the piece's first row has triggered. */
    for (size_t candidate = start; candidate < end;) {
        const size_t row = end_of_dead_time(times, config, candidate);
        if (row >= end)
            break;
        if ((candidate = next_candidate(times, config, candidate + 1, row)) == row)
            return row;
    }
    return SIZE_MAX;
}

INLINE int search_piece(struct times times, struct event_search *search, struct error *error)
{
    const struct event_config *config = &search->settings->config;
    size_t row = find_quiet_row(times, search, search->piece), end = SIZE_MAX;
    if (row == SIZE_MAX)
        return 0;
    for (size_t piece = search->piece + 1; end == SIZE_MAX; piece++)
        end = find_quiet_row(times, search, piece);
    struct group group = {0};
    while ((row = next_candidate(times, config, row, end)) < end) {
        group.times[group.count++] =
            0.5 * (time_at(times, row) + time_at(times, row + 1 - config->threshold));
        if (group.count == GROUP && build_events(search, &group, error) < 0)
            return -1;
        row = end_of_dead_time(times, config, row);
    }
    return build_events(search, &group, error);
}

int search_find_events(struct event_search *search, struct error *error)
{
    const struct event_settings *settings = search->settings;
    const struct table *digis = &search->whole[settings->sources[settings->config.detector].table];
    return WITH_TIMES(digis, search_piece, search, error);
}

struct backend *events_search_create(const struct instance *instance,
                                     const struct backend_request *request, struct error *error)
{
    return whole_timeslice_create(instance, request, search_find_events, SIZE_MAX, error);
}
