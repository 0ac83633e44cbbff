/* Memory for the results of one timeslice, which threads take in small parts and which is given
 * back as a whole. It comes in large chunks, so that it gets huge pages and serves again. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_CPU_ARENA_H
#define CBM_UNPACKER_STAGES_STS_HITS_CPU_ARENA_H

#include "unpacker/core/buffer.h"

#include <stdint.h>

/* Starts as {0}. */
struct arena {
    struct buffer chunks; /* of struct buffer */
    size_t chunk_count, taken_count;
    uint64_t clearings;
};

/* What is left of a thread's chunk. Starts as {0}. */
struct arena_cursor {
    char *next;
    size_t left;
    uint64_t clearings;
};

/* Aligned for vectors. Returns NULL if memory is short. */
void *arena_take(struct arena *arena, struct arena_cursor *cursor, size_t size,
                 struct error *error);

/* These need the arena to themselves. */
void arena_clear(struct arena *arena);
void arena_free(struct arena *arena);

#endif
