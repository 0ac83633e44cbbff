#include "unpacker/pipeline/decode.h"

#include "common/clock.h"
#include "unpacker/pipeline/components.h"

#include <stdlib.h>

static enum decode_result run_decoders(const struct instance *instance, decoder *tuned,
                                       struct decoding *decoding, struct counters *counters)
{
    if (tuned) {
        const struct counters before = *counters;
        enum decode_result result = tuned(instance->state, decoding);
        if (result != DECODE_DECLINED)
            return result;
        *counters = before;
        decoding->digi_count = 0;
    }
    return instance->producer->detector->decode(instance->state, decoding);
}

/* The caller has set where the content is and where the digis go. */
static int decode_microslice(const struct instance *instance, decoder *tuned,
                             const struct microslice *microslice, struct decoding *decoding,
                             struct counters *links)
{
    int link = microslice->equipment == instance->equipment[microslice->link]
                   ? microslice->link
                   : link_of_equipment(instance, microslice->equipment);
    if (link < 0 || !detector_knows_format(instance->producer->detector, microslice->format)) {
        links[microslice->link].of[COUNT_SKIPPED_MICROSLICES]++;
        links[microslice->link].of[COUNT_SKIPPED_BYTES] += microslice->size;
        return 0;
    }
    uint64_t *counts = decoding->counts = links[link].of;
    decoding->size = microslice->size;
    decoding->link = (uint32_t)link;
    decoding->format = microslice->format;
    decoding->start = microslice->start;
    enum decode_result result = run_decoders(instance, tuned, decoding, &links[link]);
    if (result == DECODE_DROPPED) {
        decoding->digi_count = 0;
        counts[COUNT_DAMAGED_BYTES] += microslice->size;
    }
    counts[COUNT_MICROSLICES]++;
    counts[COUNT_BYTES] += microslice->size;
    counts[COUNT_DIGIS] += decoding->digi_count;
    return result == DECODE_FAILED ? -1 : 0;
}

/* A part of a file goes into memory that is still in the cache, and never into the timeslice's. */
static const uint8_t *read_part(const struct timeslice *slice, const struct part *part,
                                struct buffer *content, struct error *error)
{
    if (!slice->is_in_file)
        return (const uint8_t *)slice->raw.data + part->offset;
    if (buffer_reserve(content, part->size, error) < 0 ||
        timeslice_copy(slice, part, content->data, error) < 0)
        return NULL;
    return content->data;
}

int decode_read(struct part_decoding *progress, const struct timeslice_work *work, size_t part)
{
    double last = clock_seconds();
    progress->slice = work->slice;
    progress->part = &work->parts[part];
    progress->microslices_left = progress->part->microslice_count;
    progress->content = read_part(work->slice, progress->part, &progress->scratch->content,
                                  progress->worker->error);
    progress->worker->seconds[STEP_READ] += clock_lap(&last);
    return progress->content ? 0 : -1;
}

int decode_more(struct part_decoding *progress, struct buffer *digis, size_t *count, size_t enough)
{
    const struct detector *detector = progress->instance->producer->detector;
    const struct part *part = progress->part;
    struct worker *worker = progress->worker;
    const struct microslice *end =
        progress->slice->microslices + part->first_microslice + part->microslice_count;
    double last = clock_seconds();
    while (progress->microslices_left > 0 && *count < enough) {
        const struct microslice *microslice = end - progress->microslices_left--;
        size_t room = *count + most_digis(detector, microslice->size);
        if (buffer_reserve(digis, room * detector->digi_size, worker->error) < 0)
            return -1;
        struct decoding decoding = {.content =
                                        progress->content + (microslice->offset - part->offset),
                                    .timeslice_start = progress->slice->start,
                                    .digis = (char *)digis->data + *count * detector->digi_size,
                                    .scratch = &progress->scratch->decoder,
                                    .error = worker->error};
        if (decode_microslice(progress->instance, progress->tuned, microslice, &decoding,
                              worker->links) < 0)
            return -1;
        *count += decoding.digi_count;
    }
    worker->seconds[STEP_DECODE] += clock_lap(&last);
    return 0;
}

void decode_scratch_free(struct decode_scratch *scratch)
{
    buffer_free(&scratch->content);
    buffer_free(&scratch->decoder);
}

static int by_time_then_key(const void *left, const void *right, void *digis)
{
    const struct sort_item *a = left, *b = right;
    int order = compare_times(digis, a->index, b->index);
    return order ? order : (a->key > b->key) - (a->key < b->key);
}

void sort_items_by_time(struct sort_item *items, size_t count, const struct digi_array *digis)
{
    struct digi_array context = *digis;
    for (size_t i = 0; i < count; i++)
        items[i].key = (uint32_t)i;
    qsort_r(items, count, sizeof *items, by_time_then_key, &context);
}

/* Inlined for each size of a value. */
static inline void gather(char *values, size_t size, const char *members, size_t digi_size,
                          const struct sort_item *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * size, members + items[i].index * digi_size, size);
}

void append_digis(struct table *table, const struct detector *detector, const void *digis,
                  const struct sort_item *items, size_t count)
{
    for (size_t column = 0; *table->spec->columns[column].name; column++) {
        size_t size = type_size(table->spec->columns[column].type);
        char *values = (char *)table->columns[column] + table->rows * size;
        const char *members = (const char *)digis + detector->digi_offsets[column];
        if (size == 1)
            gather(values, 1, members, detector->digi_size, items, count);
        else if (size == 2)
            gather(values, 2, members, detector->digi_size, items, count);
        else if (size == 4)
            gather(values, 4, members, detector->digi_size, items, count);
        else
            gather(values, 8, members, detector->digi_size, items, count);
    }
    table->rows += count;
}
