/* The one backend of event_hits.h. Events and each module's hits are in time order, so one pass
 * through both finds all ranges. */
#include "common/clock.h"
#include "unpacker/stages/event_hits/event_hits.h"
#include "unpacker/stages/sts_hits/hit_tables.h"
#include "unpacker/stages/sts_hits/model.h"

#include <sys/param.h>

/* A module that has hits, and those of them that lie in the latest event. */
struct cursor {
    uint32_t first, end, module_end;
    uint16_t module;
};

struct ranges {
    struct backend backend;
    const struct event_hit_settings *settings;
    /* Of the timeslice that is being planned or filled; the pipeline never has two. */
    struct buffer cursors;
    struct table found;
    /* With `events_only`, for each row and for the end: how many rows before it are kept. */
    struct buffer kept_hits, kept_clusters;
    size_t side_starts[]; /* the first row of each side's clusters, and the end */
};

static size_t list_modules(const struct table *hits, struct cursor *cursors)
{
    const uint16_t *modules = hit_columns(hits).module;
    size_t count = 0;
    for (uint32_t first = 0, end = 0; first < hits->rows; first = end) {
        while (end < hits->rows && modules[end] == modules[first])
            end++;
        cursors[count++] = (struct cursor){first, first, end, modules[first]};
    }
    return count;
}

/* Returns how many of the event's hits lie in no earlier one. */
static uint32_t advance(struct cursor *cursor, const uint32_t *times, double from, double to)
{
    while (cursor->first < cursor->module_end && times[cursor->first] < from)
        cursor->first++;
    const uint32_t first_new = cursor->end = MAX(cursor->end, cursor->first);
    while (cursor->end < cursor->module_end && times[cursor->end] <= to)
        cursor->end++;
    return cursor->end - first_new;
}

static void add_range(struct table *found, double time, size_t event, const struct cursor *cursor)
{
    const size_t row = found->rows++;
    ((double *)found->columns[EVENT_HITS_TIME])[row] = time;
    ((uint32_t *)found->columns[EVENT_HITS_EVENT])[row] = (uint32_t)event;
    ((uint16_t *)found->columns[EVENT_HITS_MODULE])[row] = cursor->module;
    ((uint32_t *)found->columns[EVENT_HITS_FIRST])[row] = cursor->first;
    ((uint32_t *)found->columns[EVENT_HITS_COUNT])[row] = cursor->end - cursor->first;
}

static int find_ranges(struct ranges *ranges, const struct table *whole, struct worker *worker)
{
    const struct event_hit_settings *settings = ranges->settings;
    const struct table *hits = &whole[settings->hits], *events = &whole[settings->events];
    if (hits->rows >= UINT32_MAX)
        return error_set(worker->error, ERROR_TOO_LARGE,
                         "a timeslice has %zu hits, and events can refer to fewer than 2^32",
                         hits->rows);
    if (buffer_reserve(&ranges->cursors, settings->module_count * sizeof(struct cursor),
                       worker->error) < 0)
        return -1;
    struct cursor *cursors = ranges->cursors.data;
    const size_t modules = list_modules(hits, cursors);
    const uint32_t *times = hit_columns(hits).time;
    ranges->found.rows = 0;
    for (size_t event = 0; event < events->rows; event++) {
        const double time = table_real(events, 0, event);
        if (table_grow(&ranges->found, ranges->found.rows + modules, worker->error) < 0)
            return -1;
        for (struct cursor *cursor = cursors; cursor < cursors + modules; cursor++) {
            worker->links->of[COUNT_EVENT_HITS] +=
                advance(cursor, times, time + settings->low, time + settings->high);
            if (cursor->end > cursor->first)
                add_range(&ranges->found, time, event, cursor);
        }
    }
    return 0;
}

static uint32_t *start_marks(struct buffer *marks, size_t rows, struct error *error)
{
    const size_t size = (rows + 1) * sizeof(uint32_t);
    return buffer_reserve(marks, size, error) < 0 ? NULL : memset(marks->data, 0, size);
}

static void count_marks(uint32_t *marks, size_t rows)
{
    uint32_t before = 0;
    for (size_t row = 0; row <= rows; row++) {
        const uint32_t mark = marks[row];
        marks[row] = before;
        before += mark;
    }
}

static void find_side_starts(struct ranges *ranges, const struct table *table)
{
    const struct cluster_columns clusters = cluster_columns(table);
    const size_t modules = ranges->settings->module_count;
    for (size_t side = 0, row = 0; side <= SIDES * modules; side++) {
        while (row < table->rows && clusters.side[row] * modules + clusters.module[row] < side)
            row++;
        ranges->side_starts[side] = row;
    }
}

static size_t side_start(const struct ranges *ranges, enum side side, size_t module)
{
    return ranges->side_starts[side * ranges->settings->module_count + module];
}

static int choose_kept(struct ranges *ranges, const struct table *whole, struct error *error)
{
    const struct table *clusters = &whole[ranges->settings->clusters];
    const struct table *hits = &whole[ranges->settings->hits];
    const struct hit_columns columns = hit_columns(hits);
    uint32_t *kept_hits = start_marks(&ranges->kept_hits, hits->rows, error);
    uint32_t *kept_clusters = start_marks(&ranges->kept_clusters, clusters->rows, error);
    if (!kept_hits || !kept_clusters)
        return -1;
    find_side_starts(ranges, clusters);
    uint32_t *firsts = ranges->found.columns[EVENT_HITS_FIRST];
    const uint32_t *counts = ranges->found.columns[EVENT_HITS_COUNT];
    /* Backwards, so as to stop at the rows that the event before has marked. */
    for (size_t i = 0; i < ranges->found.rows; i++)
        for (size_t row = (size_t)firsts[i] + counts[i]; row-- > firsts[i] && !kept_hits[row];) {
            kept_hits[row] = 1;
            kept_clusters[side_start(ranges, FRONT, columns.module[row]) + columns.front[row]] = 1;
            kept_clusters[side_start(ranges, BACK, columns.module[row]) + columns.back[row]] = 1;
        }
    count_marks(kept_hits, hits->rows);
    count_marks(kept_clusters, clusters->rows);
    for (size_t i = 0; i < ranges->found.rows; i++)
        firsts[i] = kept_hits[firsts[i]];
    return 0;
}

static int plan(struct backend *backend, struct timeslice_work *work, struct worker *worker)
{
    struct ranges *ranges = (struct ranges *)backend;
    const struct event_hit_settings *settings = ranges->settings;
    double last = clock_seconds();
    if (find_ranges(ranges, work->whole, worker) < 0 ||
        (settings->events_only && choose_kept(ranges, work->whole, worker->error) < 0))
        return -1;
    worker->seconds[STEP_TRIGGER] += clock_lap(&last);
    const size_t rows = MAX(work->whole[settings->clusters].rows, work->whole[settings->hits].rows);
    work->most_rows = MAX(rows, ranges->found.rows);
    work->batch_count =
        (settings->events_only ? batches_for(rows) : 0) + batches_for(ranges->found.rows);
    return 0;
}

/* Those of the rows that a batch of this number would have. */
static int copy_kept(const struct table *from, const struct buffer *kept_rows, size_t number,
                     struct table *to, struct error *error)
{
    const uint32_t *kept = kept_rows->data;
    const size_t first = MIN(number * BATCH_ROWS, from->rows);
    const size_t end = first + rows_in_batch(from->rows, number);
    if (table_reserve(to, kept[end] - kept[first], error) < 0)
        return -1;
    for (size_t row = first, run = first; row <= end; row++)
        if (row == end || kept[row + 1] == kept[row]) {
            if (row > run)
                table_append(to, from, run, row - run);
            run = row + 1;
        }
    return 0;
}

static uint32_t new_number(const struct ranges *ranges, enum side side, size_t module, uint32_t old)
{
    const uint32_t *kept =
        (uint32_t *)ranges->kept_clusters.data + side_start(ranges, side, module);
    return kept[old] - kept[0];
}

static int fill_kept(const struct ranges *ranges, const struct table *whole, size_t number,
                     struct batch *batch, struct error *error)
{
    const struct event_hit_settings *settings = ranges->settings;
    struct table *hits = &batch->tables[settings->hits];
    if (copy_kept(&whole[settings->clusters], &ranges->kept_clusters, number,
                  &batch->tables[settings->clusters], error) < 0 ||
        copy_kept(&whole[settings->hits], &ranges->kept_hits, number, hits, error) < 0)
        return -1;
    const struct hit_columns columns = hit_columns(hits);
    for (size_t row = 0; row < hits->rows; row++) {
        columns.front[row] = new_number(ranges, FRONT, columns.module[row], columns.front[row]);
        columns.back[row] = new_number(ranges, BACK, columns.module[row], columns.back[row]);
    }
    return 0;
}

/* The last batches have the ranges, and those before them what is kept. */
static int fill(struct backend *backend, struct timeslice_work *work, size_t number,
                struct batch *batch, struct worker *worker)
{
    const struct ranges *ranges = (struct ranges *)backend;
    const size_t before = work->batch_count - batches_for(ranges->found.rows);
    if (number < before)
        return fill_kept(ranges, work->whole, number, batch, worker->error);
    struct table *table = &batch->tables[ranges->settings->ranges];
    const size_t rows = rows_in_batch(ranges->found.rows, number - before);
    if (table_reserve(table, rows, worker->error) < 0)
        return -1;
    table_append(table, &ranges->found, (number - before) * BATCH_ROWS, rows);
    return 0;
}

static void close_ranges(struct backend *backend)
{
    struct ranges *ranges = (struct ranges *)backend;
    buffer_free(&ranges->cursors);
    buffer_free(&ranges->kept_hits);
    buffer_free(&ranges->kept_clusters);
    table_free(&ranges->found);
}

struct backend *event_hits_create(const struct instance *instance,
                                  const struct backend_request *request, struct error *error)
{
    const struct event_hit_settings *settings = instance->state;
    struct ranges *ranges = backend_allocate(
        sizeof *ranges + (SIDES * settings->module_count + 1) * sizeof(size_t), error);
    if (!ranges)
        return NULL;
    const table_set remade =
        settings->events_only ? table_bit(settings->clusters) | table_bit(settings->hits) : 0;
    ranges->settings = settings;
    ranges->found.spec = &request->content->tables[settings->ranges].spec;
    ranges->backend =
        (struct backend){.makes = table_bit(settings->ranges) | remade,
                         .reads = table_bit(settings->events) | table_bit(settings->hits) | remade,
                         .plan = plan,
                         .fill = fill,
                         .close = close_ranges};
    return &ranges->backend;
}
