/* What the backends for detectors with a decoder share, and those backends. */
#ifndef CBM_UNPACKER_PIPELINE_DECODE_H
#define CBM_UNPACKER_PIPELINE_DECODE_H

#include "unpacker/core/backend.h"
#include "unpacker/core/detector.h"

#include <string.h>

backend_creator decode_reference_create, decode_and_sort_create;

/* One per thread. Starts as {0}. */
struct decode_scratch {
    struct buffer content, decoder;
};

/* No decoder makes more digis of this many bytes. */
static inline size_t most_digis(const struct detector *detector, uint64_t bytes)
{
    return bytes / detector->least_digi_bytes;
}

/* A part that has been read, on its way through the decoders. */
struct part_decoding {
    const struct instance *instance;
    decoder *tuned; /* may be NULL */
    struct decode_scratch *scratch;
    struct worker *worker;

    /* Set by decode_read. */
    const struct timeslice *slice;
    const struct part *part;
    const uint8_t *content;
    size_t microslices_left;
};

int decode_read(struct part_decoding *progress, const struct timeslice_work *work, size_t part);

/* Decodes the next microslices, until the part ends or `*count` reaches `enough`. Appends their
 * digis to `digis`, which holds `*count` of them and grows as needed. */
int decode_more(struct part_decoding *progress, struct buffer *digis, size_t *count, size_t enough);

void decode_scratch_free(struct decode_scratch *scratch);

/* The decoded digis of a detector, as the sort sees them. */
struct digi_array {
    const char *data;
    size_t size; /* of one */
    bool has_real_times;
};

static inline struct digi_array digi_array_of(const struct instance *instance, const void *data)
{
    const struct producer *producer = instance->producer;
    return (struct digi_array){data, producer->detector->digi_size,
                               producer->tables[0]->columns[0].type == TYPE_F64};
}

static inline double real_time_at(const struct digi_array *digis, size_t index)
{
    return *(const double *)(digis->data + index * digis->size);
}

static inline uint64_t bits_of_real(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* Of a real time this gives the bits. */
static inline uint64_t whole_time_at(const struct digi_array *digis, size_t index)
{
    uint64_t time;
    memcpy(&time, digis->data + index * digis->size, sizeof time);
    return time;
}

/* Below, at or above 0, as for qsort. */
static inline int compare_times(const struct digi_array *digis, size_t a, size_t b)
{
    if (digis->has_real_times)
        return (real_time_at(digis, a) > real_time_at(digis, b)) -
               (real_time_at(digis, a) < real_time_at(digis, b));
    return (whole_time_at(digis, a) > whole_time_at(digis, b)) -
           (whole_time_at(digis, a) < whole_time_at(digis, b));
}

/* A digi's place in such an array, and what it is sorted by. */
struct sort_item {
    uint32_t key, index;
};

/* By time, and equal times in the order that they have. It overwrites the keys. */
void sort_items_by_time(struct sort_item *items, size_t count, const struct digi_array *digis);

/* Appends the digis of the items to a table that has the room. */
void append_digis(struct table *table, const struct detector *detector, const void *digis,
                  const struct sort_item *items, size_t count);

#endif
