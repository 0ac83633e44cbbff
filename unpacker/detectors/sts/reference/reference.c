/* The rules as docs/detectors/sts.md states them, one word at a time. Every other backend is tested
 * against this one, so it shares none of their tables or tricks. */
#include "unpacker/detectors/sts/reference/reference.h"

#include "common/clock.h"
#include "unpacker/source/timeslice.h"

#include <stdlib.h>

struct streams {
    struct digi_list main, pulser;
};

static void decode_microslice(const struct reference *reference, const struct timeslice *slice,
                              const struct microslice *microslice, struct streams *streams,
                              uint64_t *counts)
{
    const struct cabling_link *link = &reference->settings->cabling->links[microslice->link];
    const uint8_t *content = (const uint8_t *)slice->raw.data + microslice->offset;
    counts[COUNT_MICROSLICES]++;
    counts[COUNT_BYTES] += microslice->size;
    if (microslice->size < 8 || microslice->size % 4 != 0) {
        counts[COUNT_BAD_SIZE]++;
        counts[COUNT_DAMAGED_BYTES] += microslice->size;
        return;
    }
    if (word_type(word_at(content, 0)) != WORD_EPOCH ||
        word_type(word_at(content, 1)) != WORD_TS_MSB) {
        counts[COUNT_BAD_START]++;
        counts[COUNT_DAMAGED_BYTES] += microslice->size;
        return;
    }
    int64_t cycle = (int64_t)(microslice->start / EPOCH_NS / CYCLE_EPOCHS);
    int64_t epoch = word_epoch(word_at(content, 1));
    int64_t origin = (int64_t)(slice->start / EPOCH_NS);
    for (size_t position = 2; position < microslice->size / 4; position++) {
        uint32_t word = word_at(content, position);
        if (word_type(word) == WORD_TS_MSB) {
            cycle += word_epoch(word) < epoch;
            epoch = word_epoch(word);
        } else if (!word_is_hit(word)) {
            counts[COUNT_OTHER_WORDS]++;
        } else {
            struct digi digi = {0};
            int fate = reference_decode_hit(reference, link, word,
                                            cycle * CYCLE_EPOCHS + epoch - origin, &digi);
            struct digi_list *list = fate == COUNT_PULSER_DIGIS ? &streams->pulser : &streams->main;
            counts[fate]++;
            digi.order = list->count;
            if (fate == COUNT_DIGIS || fate == COUNT_PULSER_DIGIS)
                ((struct digi *)list->storage.data)[list->count++] = digi;
        }
    }
}

static int by_time_then_order(const void *left, const void *right)
{
    const struct digi *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static int plan(struct backend *backend, struct timeslice_work *work, struct worker *worker)
{
    const struct reference *reference = (const struct reference *)backend;
    struct streams *streams = work->state;
    struct digi_list *digis = &streams->main, *pulser = &streams->pulser;
    size_t size = 0;
    for (size_t part = 0; part < work->part_count; part++) {
        if (sts_load_part(work, part, worker) < 0)
            return -1;
        size += work->parts[part].size / 4 * sizeof(struct digi);
    }
    digis->count = pulser->count = 0;
    if (buffer_reserve(&digis->storage, size, worker->error) < 0 ||
        buffer_reserve(&pulser->storage, reference->settings->has_pulser ? size : 0,
                       worker->error) < 0)
        return -1;
    double last = clock_seconds();
    for (size_t i = 0; i < work->microslice_count; i++) {
        const struct microslice *microslice = &work->microslices[i];
        decode_microslice(reference, work->slice, microslice, streams,
                          worker->links[microslice->link].of);
    }
    worker->seconds[STEP_DECODE] += clock_lap(&last);
    qsort(digis->storage.data, digis->count, sizeof(struct digi), by_time_then_order);
    qsort(pulser->storage.data, pulser->count, sizeof(struct digi), by_time_then_order);
    worker->seconds[STEP_SORT] += clock_lap(&last);
    work->most_rows = digis->count > pulser->count ? digis->count : pulser->count;
    work->batch_count = batches_for(work->most_rows);
    return 0;
}

static int fill_table(struct table *table, const struct digi_list *list, size_t batch,
                      struct error *error)
{
    size_t count = rows_in_batch(list->count, batch);
    if (count == 0 || table_reserve(table, count, error) < 0)
        return count == 0 ? 0 : -1;
    const struct sts_columns columns = sts_columns(table);
    for (size_t i = 0; i < count; i++) {
        const struct digi *digi = (const struct digi *)list->storage.data + batch * BATCH_ROWS + i;
        columns.time[i] = digi->time;
        columns.module[i] = digi->module;
        columns.channel[i] = digi->channel;
        columns.adc[i] = digi->adc;
    }
    table->rows = count;
    return 0;
}

static int fill(struct backend *backend, struct timeslice_work *work, size_t number,
                struct batch *batch, struct worker *worker)
{
    const struct streams *streams = work->state;
    struct table *digis = &batch->tables[((struct reference *)backend)->first_table];
    return fill_table(digis, &streams->main, number, worker->error) < 0
               ? -1
               : fill_table(digis + 1, &streams->pulser, number, worker->error);
}

static void free_state(void *state)
{
    buffer_free(&((struct streams *)state)->main.storage);
    buffer_free(&((struct streams *)state)->pulser.storage);
}

static void close_reference(struct backend *backend)
{
    free(((struct reference *)backend)->last_hits);
}

struct backend *sts_reference_create(const struct instance *instance,
                                     const struct backend_request *request, struct error *error)
{
    (void)request;
    const struct sts_settings *settings = instance->state;
    struct reference *reference = backend_allocate(sizeof *reference, error);
    size_t size = (settings->cabling->feb_count + 1) * sizeof *reference->last_hits;
    if (!reference || !(reference->last_hits = backend_allocate(size, error))) {
        free(reference);
        return NULL;
    }
    reference->settings = settings;
    reference->first_table = instance->first_table;
    reference->backend = (struct backend){
        .state_size = sizeof(struct streams),
        .makes = sts_made(instance),
        .plans_in_order = true,
        .plan = plan,
        .fill = fill,
        .free_state = free_state,
        .close = close_reference,
    };
    return &reference->backend;
}
