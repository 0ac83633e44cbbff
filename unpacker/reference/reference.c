/* The rules as docs/formats.md states them, one word at a time. Every other backend is tested
 * against this one, so it shares none of their tables or tricks. */
#include "unpacker/reference/reference.h"

#include "common/clock.h"
#include "unpacker/backend.h"

#include <stdlib.h>

struct reference {
    struct backend backend;
    const struct unpack_settings *settings;
};

/* Returns the counter that the hit belongs to. `epochs` counts from the timeslice's origin. */
static enum counter decode_hit(const struct cabling_link *link, uint32_t word, int64_t epochs,
                               struct digi *digi)
{
    if (word_elink(word) >= link->elink_count)
        return COUNT_ELINK_RANGE;
    const struct cabling_elink *elink = &link->elinks[word_elink(word)];
    if (elink->module == UNCONNECTED)
        return COUNT_UNCONNECTED;
    if (epochs < 0)
        return COUNT_TIME_NEGATIVE;
    if (epochs >= TIME_LIMIT) /* keeps the product below from overflowing */
        return COUNT_TIME_OVERFLOW;
    int64_t time = epochs * EPOCH_NS + clock_to_ns(word_clock(word));
    if (time >= TIME_LIMIT)
        return COUNT_TIME_OVERFLOW;
    uint32_t feb_channel = ASIC_CHANNELS * (uint32_t)elink->position + word_channel(word);
    digi->time = (uint32_t)time;
    digi->module = (uint16_t)elink->module;
    digi->channel = (uint16_t)(elink->p_side ? MODULE_CHANNELS - 1 - feb_channel : feb_channel);
    digi->adc = (uint8_t)word_adc(word);
    return COUNT_DIGIS;
}

static void decode_microslice(const struct cabling_link *link, const struct timeslice *slice,
                              const struct microslice *microslice, struct digi_list *list,
                              uint64_t *counts)
{
    const uint8_t *content = (const uint8_t *)slice->raw.data + microslice->offset;
    counts[COUNT_MICROSLICES]++;
    counts[COUNT_BYTES] += microslice->size;
    if (microslice->size < 8 || microslice->size % 4 != 0) {
        counts[COUNT_BAD_SIZE]++;
        return;
    }
    if (word_type(word_at(content, 0)) != WORD_EPOCH ||
        word_type(word_at(content, 1)) != WORD_TS_MSB) {
        counts[COUNT_BAD_START]++;
        return;
    }
    int64_t cycle = (int64_t)(microslice->start / EPOCH_NS / CYCLE_EPOCHS);
    int64_t epoch = word_epoch(word_at(content, 1));
    int64_t origin = (int64_t)(slice->start / EPOCH_NS);
    struct digi *digis = list->storage.data;
    for (size_t position = 2; position < microslice->size / 4; position++) {
        uint32_t word = word_at(content, position);
        if (word_type(word) == WORD_TS_MSB) {
            cycle += word_epoch(word) < epoch;
            epoch = word_epoch(word);
        } else if (!word_is_hit(word)) {
            counts[COUNT_OTHER_WORDS]++;
        } else {
            struct digi digi = {.order = list->count};
            enum counter fate =
                decode_hit(link, word, cycle * CYCLE_EPOCHS + epoch - origin, &digi);
            counts[fate]++;
            if (fate == COUNT_DIGIS)
                digis[list->count++] = digi;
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
    (void)backend;
    struct digi_list *list = piece->state;
    size_t words = 0;
    for (size_t i = 0; i < piece->slice.descriptor_count; i++)
        words += piece->slice.microslices[i].size / 4;
    list->count = 0;
    return buffer_reserve(&list->storage, words * sizeof(struct digi), &worker->error);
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
    const struct unpack_settings *settings = ((const struct reference *)backend)->settings;
    struct digi_list *list = piece->state;
    double last = clock_seconds();
    for (size_t i = 0; i < piece->slice.descriptor_count; i++) {
        const struct microslice *microslice = &piece->slice.microslices[i];
        decode_microslice(&settings->cabling->links[microslice->link], &piece->slice, microslice,
                          list, worker->links[microslice->link].of);
    }
    worker->seconds[STAGE_DECODE] += clock_lap(&last);
    qsort(list->storage.data, list->count, sizeof(struct digi), by_time_then_order);
    worker->seconds[STAGE_SORT] += clock_lap(&last);
    int status = reference_find_events(settings, list, &worker->error);
    worker->seconds[STAGE_TRIGGER] += clock_lap(&last);
    piece->batch_count = list->count / BATCH_DIGIS + 1;
    return status;
}

static int unpack(struct backend *backend, struct workpiece *piece, size_t number,
                  struct batch *batch, struct worker *worker)
{
    (void)backend;
    const struct digi_list *list = piece->state;
    const struct digi *sorted = (const struct digi *)list->storage.data + number * BATCH_DIGIS;
    size_t count = batch->ends_timeslice ? list->count % BATCH_DIGIS : BATCH_DIGIS;
    struct digis *digis = &batch->digis;
    if (digis_reserve(digis, count, &worker->error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        digis->time[i] = sorted[i].time;
        digis->module[i] = sorted[i].module;
        digis->channel[i] = sorted[i].channel;
        digis->adc[i] = sorted[i].adc;
    }
    digis->count = count;
    for (size_t i = 0; batch->ends_timeslice && i < list->events.count; i++)
        if (events_add(&batch->events, list->events.list[i], &worker->error) < 0)
            return -1;
    return 0;
}

static void free_state(void *state)
{
    struct digi_list *list = state;
    buffer_free(&list->storage);
    buffer_free(&list->events.storage);
}

static void destroy(struct backend *backend)
{
    free(backend);
}

struct backend *reference_backend_create(const struct unpack_settings *settings,
                                         struct error *error)
{
    struct reference *reference = malloc(sizeof *reference);
    if (!reference) {
        error_no_memory(error);
        return NULL;
    }
    reference->settings = settings;
    reference->backend = (struct backend){
        .state_size = sizeof(struct digi_list),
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
