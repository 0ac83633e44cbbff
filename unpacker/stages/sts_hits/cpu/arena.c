#include "unpacker/stages/sts_hits/cpu/arena.h"

#include <pthread.h>
#include <sys/param.h>

enum {
    CHUNK_BYTES = 32 << 20,
    ALIGNMENT = 64,
};

/* Chunks are taken so rarely that all arenas can share it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct buffer *chunks_of(const struct arena *arena)
{
    return arena->chunks.data;
}

static int take_chunk(struct arena *arena, struct arena_cursor *cursor, size_t size,
                      struct error *error)
{
    if (arena->taken_count == arena->chunk_count) {
        size_t bytes = (arena->chunk_count + 1) * sizeof(struct buffer);
        if (buffer_reserve(&arena->chunks, bytes, error) < 0)
            return -1;
        chunks_of(arena)[arena->chunk_count++] = (struct buffer){0};
    }
    struct buffer *chunk = &chunks_of(arena)[arena->taken_count++];
    if (buffer_reserve(chunk, MAX(size + ALIGNMENT, CHUNK_BYTES), error) < 0)
        return -1;
    size_t skipped = -(uintptr_t)chunk->data % ALIGNMENT;
    *cursor = (struct arena_cursor){(char *)chunk->data + skipped, chunk->capacity - skipped,
                                    arena->clearings};
    return 0;
}

void *arena_take(struct arena *arena, struct arena_cursor *cursor, size_t size, struct error *error)
{
    size = roundup(size, (size_t)ALIGNMENT);
    if (!cursor->next || size > cursor->left || cursor->clearings != arena->clearings) {
        pthread_mutex_lock(&lock);
        int status = take_chunk(arena, cursor, size, error);
        pthread_mutex_unlock(&lock);
        if (status < 0)
            return NULL;
    }
    cursor->next += size;
    cursor->left -= size;
    return cursor->next - size;
}

/* Chunks that a burst has enlarged are not kept, or all of them could grow over a long run. */
void arena_clear(struct arena *arena)
{
    for (size_t i = 0; i < arena->taken_count; i++)
        if (chunks_of(arena)[i].capacity > (size_t)2 * CHUNK_BYTES)
            buffer_free(&chunks_of(arena)[i]);
    arena->clearings += arena->taken_count > 0;
    arena->taken_count = 0;
}

void arena_free(struct arena *arena)
{
    for (size_t i = 0; i < arena->chunk_count; i++)
        buffer_free(&chunks_of(arena)[i]);
    buffer_free(&arena->chunks);
}
