/* Memory that grows, is reused, and is never zeroed. */
#ifndef CBM_UNPACKER_CORE_BUFFER_H
#define CBM_UNPACKER_CORE_BUFFER_H

#include "common/error.h"

#include <stddef.h>

/* Vector code may read and write this many bytes past what was reserved. */
enum {
    BUFFER_SLACK = 512
};

/* Starts as {0}. */
struct buffer {
    void *data;
    size_t capacity;
};

int buffer_grow(struct buffer *buffer, size_t size, struct error *error);
void buffer_free(struct buffer *buffer);

/* Keeps the contents, but may move them. */
static inline int buffer_reserve(struct buffer *buffer, size_t size, struct error *error)
{
    return buffer->data && size <= buffer->capacity ? 0 : buffer_grow(buffer, size, error);
}

#endif
