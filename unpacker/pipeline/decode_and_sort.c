/* The CPU backend of a detector with a decoder. `load` decodes each part while it is in the cache
 * and groups its digis by cell, `plan` gathers the cells into windows and batches, and `fill` sorts
 * window by window (cell_sort.h). Only `plan` is serial, and it looks at no digi. */
#include "common/clock.h"
#include "unpacker/pipeline/cell_sort.h"
#include "unpacker/source/timeslice.h"

#include <stdatomic.h>
#include <string.h>

/* So many digis fit the level 2 cache, with all that the sort needs beside them. */
enum {
    GROUPED_AT_ONCE = 2048, /* and the rest of a microslice */
    WINDOW_DIGIS = 4096,
};

struct cpu {
    struct backend backend;
    const struct instance *instance;
    decoder *tuned;
    const struct cell_kernels *kernels;
};

struct scratch {
    struct decode_scratch decode;
    struct buffer digis; /* that are still to be grouped */
    struct cell_sorter sorter;
};

struct span {
    size_t first, count;
};

/* The first two are as large as they can ever need to be. Parts take what they need from the front,
 * in any order, and the rest is never touched. */
struct state {
    struct buffer digis, groups;
    atomic_size_t digi_count, group_count;
    struct buffer parts; /* the span of each one's groups */

    struct buffer cells, windows, ordered_groups;
    struct buffer batches; /* the span of each one's windows */
};

struct cell {
    uint32_t digi_count, group_count, window;
};

static int begin(struct backend *backend, struct timeslice_work *work, struct worker *worker)
{
    const struct detector *detector = ((struct cpu *)backend)->instance->producer->detector;
    struct state *state = work->state;
    size_t most = 0;
    for (size_t part = 0; part < work->part_count; part++)
        most += most_digis(detector, work->parts[part].size);
    state->digi_count = state->group_count = 0;
    if (buffer_reserve(&state->digis, most * detector->digi_size, worker->error) < 0 ||
        buffer_reserve(&state->groups, most * sizeof(struct cell_group), worker->error) < 0)
        return -1;
    return buffer_reserve(&state->parts, work->part_count * sizeof(struct span), worker->error);
}

/* Leaves the part's groups in the sorter. */
static int decode_and_group(struct part_decoding *progress, struct state *state,
                            struct scratch *scratch)
{
    struct worker *worker = progress->worker;
    scratch->sorter.group_count = 0;
    while (progress->microslices_left > 0) {
        size_t count = 0;
        if (decode_more(progress, &scratch->digis, &count, GROUPED_AT_ONCE) < 0)
            return -1;
        double last = clock_seconds();
        const struct digi_array digis = digi_array_of(progress->instance, scratch->digis.data);
        uint32_t first = (uint32_t)atomic_fetch_add(&state->digi_count, count);
        if (group_by_cell(&scratch->sorter, &digis, count, state->digis.data, first,
                          worker->error) < 0)
            return -1;
        worker->seconds[STEP_SORT] += clock_lap(&last);
    }
    return 0;
}

static int load(struct backend *backend, struct timeslice_work *work, size_t first_part,
                size_t part_end, struct worker *worker)
{
    const struct cpu *cpu = (const struct cpu *)backend;
    struct state *state = work->state;
    struct scratch *scratch = worker->scratch;
    struct part_decoding progress = {.instance = cpu->instance,
                                     .tuned = cpu->tuned,
                                     .scratch = &scratch->decode,
                                     .worker = worker};
    scratch->sorter.kernels = cpu->kernels;
    for (size_t part = first_part; part < part_end; part++) {
        if (decode_read(&progress, work, part) < 0 ||
            decode_and_group(&progress, state, scratch) < 0)
            return -1;
        size_t count = scratch->sorter.group_count;
        struct span *groups = (struct span *)state->parts.data + part;
        *groups = (struct span){atomic_fetch_add(&state->group_count, count), count};
        if (count > 0)
            memcpy((struct cell_group *)state->groups.data + groups->first,
                   scratch->sorter.groups.data, count * sizeof(struct cell_group));
    }
    return 0;
}

/* Leaves each window without groups, for order_groups. Returns the number of windows. */
static size_t cut_windows(struct state *state, uint32_t cell_count)
{
    const struct cell_group *groups = state->groups.data;
    struct cell *cells = memset(state->cells.data, 0, cell_count * sizeof *cells);
    for (size_t i = 0, end = state->group_count; i < end; i++) {
        cells[groups[i].cell].digi_count += groups[i].count;
        cells[groups[i].cell].group_count++;
    }
    struct cell_window *windows = state->windows.data;
    uint32_t count = 0;
    for (uint32_t cell = 0, groups_before = 0; cell < cell_count; cell++) {
        if (cells[cell].digi_count == 0)
            continue;
        if (count == 0 || is_open_cell(cell) || is_open_cell(windows[count - 1].last_cell) ||
            windows[count - 1].digi_count + cells[cell].digi_count > WINDOW_DIGIS)
            windows[count++] =
                (struct cell_window){.first_cell = cell, .first_group = groups_before};
        windows[count - 1].last_cell = cell;
        windows[count - 1].digi_count += cells[cell].digi_count;
        if (count > 1)
            windows[count - 2].next_group_count += cells[cell].group_count;
        cells[cell].window = count - 1;
        groups_before += cells[cell].group_count;
    }
    return count;
}

/* By window, and within each in input order. */
static void order_groups(struct state *state, size_t part_count)
{
    const struct span *parts = state->parts.data;
    const struct cell *cells = state->cells.data;
    struct cell_group *ordered = state->ordered_groups.data;
    for (const struct span *part = parts; part < parts + part_count; part++) {
        const struct cell_group *groups = (struct cell_group *)state->groups.data + part->first;
        for (size_t i = 0; i < part->count; i++) {
            struct cell_window *window =
                (struct cell_window *)state->windows.data + cells[groups[i].cell].window;
            ordered[window->first_group + window->group_count++] = groups[i];
        }
    }
}

static size_t cut_batches(struct state *state, size_t window_count)
{
    const struct cell_window *windows = state->windows.data;
    struct span *batches = state->batches.data;
    size_t count = 0;
    for (size_t window = 0, rows = BATCH_ROWS; window < window_count; window++) {
        if (rows >= BATCH_ROWS) {
            batches[count++] = (struct span){.first = window};
            rows = 0;
        }
        batches[count - 1].count++;
        rows += windows[window].digi_count;
    }
    return count;
}

static int plan(struct backend *backend, struct timeslice_work *work, struct worker *worker)
{
    (void)backend;
    struct state *state = work->state;
    const struct cell_group *groups = state->groups.data;
    size_t group_count = state->group_count;
    double last = clock_seconds();
    uint32_t cells = 0;
    for (size_t i = 0; i < group_count; i++)
        cells = groups[i].cell < cells ? cells : groups[i].cell + 1;
    if (buffer_reserve(&state->cells, cells * sizeof(struct cell), worker->error) < 0 ||
        buffer_reserve(&state->windows, cells * sizeof(struct cell_window), worker->error) < 0 ||
        buffer_reserve(&state->batches, cells * sizeof(struct span), worker->error) < 0 ||
        buffer_reserve(&state->ordered_groups, group_count * sizeof *groups, worker->error) < 0)
        return -1;
    size_t window_count = cut_windows(state, cells);
    order_groups(state, work->part_count);
    work->batch_count = cut_batches(state, window_count);
    work->most_rows = state->digi_count;
    worker->seconds[STEP_SORT] += clock_lap(&last);
    return 0;
}

static int fill(struct backend *backend, struct timeslice_work *work, size_t number,
                struct batch *batch, struct worker *worker)
{
    const struct instance *instance = ((struct cpu *)backend)->instance;
    const struct state *state = work->state;
    struct cell_sorter *sorter = &((struct scratch *)worker->scratch)->sorter;
    const struct span span = ((const struct span *)state->batches.data)[number];
    const struct cell_window *windows = (struct cell_window *)state->windows.data + span.first;
    const struct digi_array digis = digi_array_of(instance, state->digis.data);
    struct table *table = &batch->tables[instance->first_table];
    double last = clock_seconds();
    sorter->kernels = ((struct cpu *)backend)->kernels;
    size_t rows = 0;
    for (size_t i = 0; i < span.count; i++)
        rows += windows[i].digi_count;
    if (table_reserve(table, rows, worker->error) < 0)
        return -1;
    for (const struct cell_window *window = windows; window < windows + span.count; window++) {
        const struct sort_item *items =
            sort_window(sorter, &digis, window, state->ordered_groups.data, worker->error);
        if (!items)
            return -1;
        sorter->kernels->append(table, instance->producer->detector, digis.data, items,
                                window->digi_count);
    }
    worker->seconds[STEP_SORT] += clock_lap(&last);
    return 0;
}

static void free_scratch(void *memory)
{
    struct scratch *scratch = memory;
    decode_scratch_free(&scratch->decode);
    buffer_free(&scratch->digis);
    cell_sorter_free(&scratch->sorter);
}

static void free_state(void *memory)
{
    struct state *state = memory;
    struct buffer *buffers[] = {&state->digis,  &state->groups,  &state->parts,
                                &state->cells,  &state->windows, &state->ordered_groups,
                                &state->batches};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        buffer_free(buffers[i]);
}

struct backend *decode_and_sort_create(const struct instance *instance,
                                       const struct backend_request *request, struct error *error)
{
    struct cpu *cpu = backend_allocate(sizeof *cpu, error);
    if (!cpu)
        return NULL;
    cpu->instance = instance;
    cpu->kernels = cell_kernels_for(request->simd);
    for (enum simd_level level = request->simd; !cpu->tuned && level <= SIMD_NONE; level++)
        cpu->tuned = instance->producer->detector->tuned[level];
    cpu->backend = (struct backend){
        .scratch_size = sizeof(struct scratch),
        .state_size = sizeof(struct state),
        .makes = table_bit(instance->first_table),
        .timeslices_at_once = 2,
        .load_bytes = 512 << 10,
        .begin = begin,
        .load = load,
        .plan = plan,
        .fill = fill,
        .free_scratch = free_scratch,
        .free_state = free_state,
    };
    return &cpu->backend;
}
