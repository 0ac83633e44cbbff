/* The rules as docs/detectors/sts.md states them, one word at a time. Every other backend is tested
 * against this one, so it shares none of their tables or tricks. */
#include "unpacker/detectors/sts/reference/reference.h"

#include "common/clock.h"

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

static int begin(struct backend *backend, struct workpiece *piece, struct worker *worker)
{
    struct streams *streams = piece->state;
    size_t size = piece->slice.raw_size / 4 * sizeof(struct digi);
    streams->main.count = streams->pulser.count = 0;
    if (buffer_reserve(&streams->main.storage, size, &worker->error) < 0)
        return -1;
    bool has_pulser = separates_overlap_and_pulser(((struct reference *)backend)->settings);
    return buffer_reserve(&streams->pulser.storage, has_pulser ? size : 0, &worker->error);
}

static int load(struct backend *backend, struct workpiece *piece, size_t first_part,
                size_t part_end, struct worker *worker)
{
    (void)backend;
    for (size_t part = first_part; part < part_end; part++)
        if (backend_load_part(piece, part, worker) < 0)
            return -1;
    return 0;
}

static int plan(struct backend *backend, struct workpiece *piece, struct worker *worker)
{
    const struct reference *reference = (const struct reference *)backend;
    struct streams *streams = piece->state;
    struct digi_list *digis = &streams->main, *pulser = &streams->pulser;
    double last = clock_seconds();
    for (size_t i = 0; i < piece->slice.microslice_count; i++) {
        const struct microslice *microslice = &piece->slice.microslices[i];
        decode_microslice(reference, &piece->slice, microslice, streams,
                          worker->links[microslice->link].of);
    }
    worker->seconds[STAGE_DECODE] += clock_lap(&last);
    qsort(digis->storage.data, digis->count, sizeof(struct digi), by_time_then_order);
    qsort(pulser->storage.data, pulser->count, sizeof(struct digi), by_time_then_order);
    worker->seconds[STAGE_SORT] += clock_lap(&last);
    int status = reference_find_events(reference->settings, digis, &worker->error);
    worker->seconds[STAGE_TRIGGER] += clock_lap(&last);
    piece->batch_count = batches_for(digis->count, pulser->count);
    return status;
}

static int fill_columns(struct digis *digis, const struct digi_list *list, size_t batch,
                        struct error *error)
{
    size_t count = rows_in_batch(list->count, batch);
    if (digis_reserve(digis, count, error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        const struct digi *digi = (const struct digi *)list->storage.data + batch * BATCH_DIGIS + i;
        digis->time[i] = digi->time;
        digis->module[i] = digi->module;
        digis->channel[i] = digi->channel;
        digis->adc[i] = digi->adc;
    }
    digis->count = count;
    return 0;
}

static int unpack(struct backend *backend, struct workpiece *piece, size_t number,
                  struct batch *batch, struct worker *worker)
{
    (void)backend;
    const struct streams *streams = piece->state;
    if (fill_columns(&batch->digis, &streams->main, number, &worker->error) < 0 ||
        fill_columns(&batch->pulser, &streams->pulser, number, &worker->error) < 0)
        return -1;
    for (size_t i = 0; batch->ends_timeslice && i < streams->main.events.count; i++)
        if (events_add(&batch->events, streams->main.events.list[i], &worker->error) < 0)
            return -1;
    return 0;
}

static void free_state(void *state)
{
    struct streams *streams = state;
    buffer_free(&streams->main.storage);
    buffer_free(&streams->main.events.storage);
    buffer_free(&streams->pulser.storage);
}

static void destroy(struct backend *backend)
{
    free(((struct reference *)backend)->last_hits);
    free(backend);
}

struct backend *reference_backend_create(const struct unpack_settings *settings,
                                         struct error *error)
{
    struct reference *reference = malloc(sizeof *reference);
    if (!reference || !(reference->last_hits = calloc(settings->cabling->feb_count + 1,
                                                      sizeof *reference->last_hits))) {
        free(reference);
        error_no_memory(error);
        return NULL;
    }
    reference->settings = settings;
    reference->backend = (struct backend){
        .state_size = sizeof(struct streams),
        .finds_events = true,
        .timeslices_at_once = 1,
        .load_bytes = 1 << 20,
        .begin = begin,
        .load = load,
        .plan = plan,
        .unpack = unpack,
        .free_state = free_state,
        .destroy = destroy,
    };
    return &reference->backend;
}
