#include "unpacker/core/digis.h"

#include <string.h>

enum {
    CACHE_LINE = 64
};

int digis_reserve(struct digis *digis, size_t capacity, struct error *error)
{
    /* Each column starts on a cache line and has room for a vector past its end. */
    size_t rows = (capacity / CACHE_LINE + 2) * CACHE_LINE;
    size_t row_size = sizeof *digis->time + sizeof *digis->channel + sizeof *digis->module + 1;
    if (buffer_reserve(&digis->storage, rows * row_size, error) < 0)
        return -1;
    char *start = digis->storage.data;
    digis->count = 0;
    digis->capacity = capacity;
    digis->time = (uint32_t *)(start + -(uintptr_t)start % CACHE_LINE);
    digis->channel = (uint16_t *)(digis->time + rows);
    digis->module = digis->channel + rows;
    digis->adc = (uint8_t *)(digis->module + rows);
    return 0;
}

void digis_free(struct digis *digis)
{
    buffer_free(&digis->storage);
    *digis = (struct digis){0};
}

void digis_append(struct digis *to, const struct digis *from, size_t first, size_t count)
{
    memcpy(to->time + to->count, from->time + first, count * sizeof *to->time);
    memcpy(to->channel + to->count, from->channel + first, count * sizeof *to->channel);
    memcpy(to->adc + to->count, from->adc + first, count * sizeof *to->adc);
    memcpy(to->module + to->count, from->module + first, count * sizeof *to->module);
    to->count += count;
}

void digis_swap(struct digis *a, struct digis *b)
{
    struct digis was_a = *a;
    *a = *b;
    *b = was_a;
}

int events_reserve(struct events *events, size_t count, struct error *error)
{
    if (buffer_reserve(&events->storage, count * sizeof *events->list, error) < 0)
        return -1;
    events->list = events->storage.data;
    return 0;
}

int events_add(struct events *events, struct event event, struct error *error)
{
    if (events_reserve(events, events->count + 1, error) < 0)
        return -1;
    events->list[events->count++] = event;
    return 0;
}
