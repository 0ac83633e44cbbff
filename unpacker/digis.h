/* Digis in columns, and the batches in which they travel. */
#ifndef CBM_UNPACKER_DIGIS_H
#define CBM_UNPACKER_DIGIS_H

#include "unpacker/buffer.h"

#include <stdbool.h>
#include <stdint.h>

/* Starts as {0}. */
struct digis {
    size_t count;
    uint32_t *time; /* ns since the timeslice's origin */
    uint16_t *channel;
    uint8_t *adc;
    uint16_t *module; /* index into the module addresses */
    struct buffer storage;
};

/* Empties `digis` and makes room for `capacity` of them. */
int digis_reserve(struct digis *digis, size_t capacity, struct error *error);
void digis_free(struct digis *digis);

/* The usual size of a batch: its columns stay in the cache, yet make long writes. */
enum {
    BATCH_DIGIS = 1 << 17
};

/* Consecutive digis of one timeslice. Every timeslice gives at least one batch, if an empty one. */
struct batch {
    uint64_t timeslice_index, timeslice_start;
    bool ends_timeslice;
    struct digis digis;
    struct buffer encoded; /* these two belong to the sink */
    size_t encoded_size;
};

void batch_free(struct batch *batch);

#endif
