#include "unpacker/digis.h"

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

void batch_free(struct batch *batch)
{
    digis_free(&batch->digis);
    buffer_free(&batch->encoded);
}
