#include "unpacker/formats/hdf5/hdf5_chunks.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

/* The columns follow, each with room for its compressed form. */
struct chunk {
    const struct chunker *chunker;
    size_t rows;
    size_t compressed_sizes[MAX_COLUMNS + 1];
};

static size_t chunk_size(const struct chunker *chunker)
{
    return chunker->offsets[chunker->column_count];
}

int chunker_start(struct chunker *chunker, struct stored_table *table, size_t chunk_rows,
                  struct error *error)
{
    *chunker = (struct chunker){
        table->columns, table->column_count, chunk_rows, {sizeof(struct chunk)}, {0}};
    for (size_t i = 0; i < chunker->column_count; i++) {
        size_t bound =
            libdeflate_zlib_compress_bound(NULL, chunk_rows * table->columns[i].item_size);
        chunker->offsets[i + 1] = chunker->offsets[i] + (bound + 7) / 8 * 8;
    }
    if (buffer_reserve(&chunker->open_chunk, chunk_size(chunker), error) < 0)
        return -1;
    *(struct chunk *)chunker->open_chunk.data = (struct chunk){.chunker = chunker};
    return 0;
}

void chunker_free(struct chunker *chunker)
{
    buffer_free(&chunker->open_chunk);
}

int chunker_flush(struct chunker *chunker, struct batch *batch, struct error *error)
{
    struct chunk *open = chunker->open_chunk.data;
    if (open->rows == 0)
        return 0;
    if (buffer_reserve(&batch->encoded, batch->encoded_size + chunk_size(chunker), error) < 0)
        return -1;
    char *copy = (char *)batch->encoded.data + batch->encoded_size;
    memcpy(copy, open, sizeof *open);
    for (size_t i = 0; i < chunker->column_count; i++) {
        size_t at = chunker->offsets[i], item_size = chunker->columns[i].item_size;
        memcpy(copy + at, (const char *)open + at, open->rows * item_size);
        memset(copy + at + open->rows * item_size, 0,
               (chunker->chunk_rows - open->rows) * item_size);
    }
    batch->encoded_size += chunk_size(chunker);
    open->rows = 0;
    return 0;
}

int chunker_fill(struct chunker *chunker, void *const *items, size_t count, struct batch *batch,
                 struct error *error)
{
    struct chunk *open = chunker->open_chunk.data;
    for (size_t done = 0; done < count;) {
        size_t left = count - done, room = chunker->chunk_rows - open->rows;
        size_t rows = left < room ? left : room;
        for (size_t i = 0; i < chunker->column_count; i++) {
            size_t item_size = chunker->columns[i].item_size;
            memcpy((char *)open + chunker->offsets[i] + open->rows * item_size,
                   (const char *)items[i] + done * item_size, rows * item_size);
        }
        open->rows += rows;
        done += rows;
        if (open->rows == chunker->chunk_rows && chunker_flush(chunker, batch, error) < 0)
            return -1;
    }
    return 0;
}

/* Inlined for each item size, so that the compiler can use vectors. */
__attribute__((always_inline)) static inline void shuffle_items(uint8_t *restrict planes,
                                                                const uint8_t *restrict items,
                                                                size_t count, size_t item_size)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 8
        for (size_t byte = 0; byte < item_size; byte++)
            planes[byte * count + i] = items[i * item_size + byte];
}

static void shuffle(uint8_t *planes, const uint8_t *items, size_t count, size_t item_size)
{
    if (item_size == 8)
        shuffle_items(planes, items, count, 8);
    else if (item_size == 4)
        shuffle_items(planes, items, count, 4);
    else if (item_size == 2)
        shuffle_items(planes, items, count, 2);
    else
        memcpy(planes, items, count);
}

static void compress_chunk(struct chunk *chunk, struct libdeflate_compressor *compressor,
                           uint8_t *planes)
{
    const struct chunker *chunker = chunk->chunker;
    for (size_t i = 0; i < chunker->column_count; i++) {
        uint8_t *items = (uint8_t *)chunk + chunker->offsets[i];
        size_t item_size = chunker->columns[i].item_size;
        shuffle(planes, items, chunker->chunk_rows, item_size);
        chunk->compressed_sizes[i] =
            libdeflate_zlib_compress(compressor, planes, chunker->chunk_rows * item_size, items,
                                     chunker->offsets[i + 1] - chunker->offsets[i]);
    }
}

/* Gives the chunk at `*at` and moves on, or NULL after the last one. */
static struct chunk *next_chunk(const struct batch *batch, size_t *at)
{
    if (*at == batch->encoded_size)
        return NULL;
    struct chunk *chunk = (struct chunk *)((char *)batch->encoded.data + *at);
    *at += chunk_size(chunk->chunker);
    return chunk;
}

int chunks_compress(struct batch *batch, struct error *error)
{
    if (batch->encoded_size == 0)
        return 0;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    void *planes = malloc(MAX_CHUNK_ROWS * sizeof(uint64_t));
    bool has_memory = compressor && planes;
    size_t at = 0;
    for (struct chunk *chunk = NULL; has_memory && (chunk = next_chunk(batch, &at));)
        compress_chunk(chunk, compressor, planes);
    free(planes);
    libdeflate_free_compressor(compressor);
    return has_memory ? 0 : error_no_memory(error);
}

int chunks_write(const struct batch *batch)
{
    size_t at = 0;
    for (const struct chunk *chunk = NULL; (chunk = next_chunk(batch, &at));)
        for (size_t i = 0; i < chunk->chunker->column_count; i++)
            if (column_append_chunk(&chunk->chunker->columns[i],
                                    (const char *)chunk + chunk->chunker->offsets[i],
                                    chunk->compressed_sizes[i], chunk->rows) < 0)
                return -1;
    return 0;
}
