/* Digis in columns, events, and the batches in which they travel. */
#ifndef CBM_UNPACKER_CORE_DIGIS_H
#define CBM_UNPACKER_CORE_DIGIS_H

#include "unpacker/core/buffer.h"

#include <stdbool.h>
#include <stdint.h>

/* Starts as {0}. */
struct digis {
    size_t count, capacity;
    uint32_t *time; /* ns since the timeslice's origin */
    uint16_t *channel;
    uint8_t *adc;
    uint16_t *module; /* index into the module addresses */
    struct buffer storage;
};

/* Empties `digis` and makes room for `capacity` of them. */
int digis_reserve(struct digis *digis, size_t capacity, struct error *error);
void digis_free(struct digis *digis);

/* `to` has the room. */
void digis_append(struct digis *to, const struct digis *from, size_t first, size_t count);
void digis_swap(struct digis *a, struct digis *b);

/* A trigger, and the digis around it. */
struct event {
    uint32_t doubled_time; /* half ns since the timeslice's origin */
    uint32_t first, count; /* among the digis that the batches of its timeslice hold */
};

/* Starts as {0}. */
struct events {
    size_t count;
    struct event *list;
    struct buffer storage;
};

/* Makes room for `count` in all, and keeps those that are there. */
int events_reserve(struct events *events, size_t count, struct error *error);
int events_add(struct events *events, struct event event, struct error *error);

/* The usual size of a batch: its columns stay in the cache, yet make long writes. */
enum {
    BATCH_DIGIS = 1 << 17
};

#include "unpacker/core/batch.h"

#endif
