/* The reference backend of a detector with a decoder: it decodes a whole timeslice in input order,
 * and sorts it by comparison. */
#include "common/clock.h"
#include "unpacker/pipeline/decode.h"

#include <stdlib.h>

struct reference {
    struct backend backend;
    const struct instance *instance;
};

struct state {
    struct decode_scratch scratch;
    struct buffer digis, items;
    size_t count;
};

static int plan(struct backend *backend, struct timeslice_work *work, struct worker *worker)
{
    const struct instance *instance = ((struct reference *)backend)->instance;
    struct state *state = work->state;
    state->count = 0;
    struct part_decoding progress = {
        .instance = instance, .scratch = &state->scratch, .worker = worker};
    for (size_t part = 0; part < work->part_count; part++)
        if (decode_read(&progress, work, part) < 0 ||
            decode_more(&progress, &state->digis, &state->count, SIZE_MAX) < 0)
            return -1;
    double last = clock_seconds();
    if (buffer_reserve(&state->items, state->count * sizeof(struct sort_item), worker->error) < 0)
        return -1;
    struct sort_item *items = state->items.data;
    for (size_t i = 0; i < state->count; i++)
        items[i].index = (uint32_t)i;
    const struct digi_array digis = digi_array_of(instance, state->digis.data);
    sort_items_by_time(items, state->count, &digis);
    worker->seconds[STEP_SORT] += clock_lap(&last);
    work->most_rows = state->count;
    work->batch_count = batches_for(state->count);
    return 0;
}

static int fill(struct backend *backend, struct timeslice_work *work, size_t number,
                struct batch *batch, struct worker *worker)
{
    const struct instance *instance = ((struct reference *)backend)->instance;
    const struct state *state = work->state;
    struct table *table = &batch->tables[instance->first_table];
    size_t rows = rows_in_batch(state->count, number);
    if (table_reserve(table, rows, worker->error) < 0)
        return -1;
    append_digis(table, instance->producer->detector, state->digis.data,
                 (const struct sort_item *)state->items.data + number * BATCH_ROWS, rows);
    return 0;
}

static void free_state(void *memory)
{
    struct state *state = memory;
    decode_scratch_free(&state->scratch);
    buffer_free(&state->digis);
    buffer_free(&state->items);
}

struct backend *decode_reference_create(const struct instance *instance,
                                        const struct backend_request *request, struct error *error)
{
    (void)request;
    struct reference *reference = backend_allocate(sizeof *reference, error);
    if (!reference)
        return NULL;
    reference->instance = instance;
    reference->backend = (struct backend){.state_size = sizeof(struct state),
                                          .makes = table_bit(instance->first_table),
                                          .plan = plan,
                                          .fill = fill,
                                          .free_state = free_state};
    return &reference->backend;
}
