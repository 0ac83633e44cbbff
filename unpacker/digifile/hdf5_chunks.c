#include "unpacker/digifile/hdf5_chunks.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

/* The columns follow, each with room for its compressed form. */
struct chunk {
    size_t rows;
    size_t compressed_sizes[DIGI_COLUMNS];
};

static size_t chunk_size(const struct chunker *chunker)
{
    return chunker->offsets[DIGI_COLUMNS];
}

int chunker_start(struct chunker *chunker, struct column *columns, size_t chunk_rows,
                  struct error *error)
{
    *chunker = (struct chunker){columns, chunk_rows, {sizeof(struct chunk)}, {0}};
    for (int i = 0; i < DIGI_COLUMNS; i++) {
        size_t bound = libdeflate_zlib_compress_bound(NULL, chunk_rows * columns[i].item_size);
        chunker->offsets[i + 1] = chunker->offsets[i] + (bound + 7) / 8 * 8;
    }
    if (buffer_reserve(&chunker->open_chunk, chunk_size(chunker), error) < 0)
        return -1;
    *(struct chunk *)chunker->open_chunk.data = (struct chunk){0};
    return 0;
}

void chunker_free(struct chunker *chunker)
{
    buffer_free(&chunker->open_chunk);
}

static int hand_over(struct chunker *chunker, struct batch *batch, struct error *error)
{
    struct chunk *open = chunker->open_chunk.data;
    if (buffer_reserve(&batch->encoded, batch->encoded_size + chunk_size(chunker), error) < 0)
        return -1;
    char *copy = (char *)batch->encoded.data + batch->encoded_size;
    memcpy(copy, open, sizeof *open);
    for (int i = 0; i < DIGI_COLUMNS; i++) {
        size_t at = chunker->offsets[i], item_size = chunker->columns[i].item_size;
        memcpy(copy + at, (const char *)open + at, open->rows * item_size);
        memset(copy + at + open->rows * item_size, 0,
               (chunker->chunk_rows - open->rows) * item_size);
    }
    batch->encoded_size += chunk_size(chunker);
    open->rows = 0;
    return 0;
}

int chunker_fill(struct chunker *chunker, const void *const items[DIGI_COLUMNS], bool is_last,
                 struct batch *batch, struct error *error)
{
    struct chunk *open = chunker->open_chunk.data;
    batch->encoded_size = 0;
    for (size_t done = 0; done < batch->digis.count;) {
        size_t left = batch->digis.count - done, room = chunker->chunk_rows - open->rows;
        size_t rows = left < room ? left : room;
        for (int i = 0; i < DIGI_COLUMNS; i++) {
            size_t item_size = chunker->columns[i].item_size;
            memcpy((char *)open + chunker->offsets[i] + open->rows * item_size,
                   (const char *)items[i] + done * item_size, rows * item_size);
        }
        open->rows += rows;
        done += rows;
        if (open->rows == chunker->chunk_rows && hand_over(chunker, batch, error) < 0)
            return -1;
    }
    return is_last && open->rows > 0 ? hand_over(chunker, batch, error) : 0;
}

/* Inlined for each item size, so that the compiler can use vectors. */
__attribute__((always_inline)) static inline void shuffle_items(uint8_t *restrict planes,
                                                                const uint8_t *restrict items,
                                                                size_t count, size_t item_size)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 4
        for (size_t byte = 0; byte < item_size; byte++)
            planes[byte * count + i] = items[i * item_size + byte];
}

static void shuffle(uint8_t *planes, const uint8_t *items, size_t count, size_t item_size)
{
    if (item_size == 4)
        shuffle_items(planes, items, count, 4);
    else if (item_size == 2)
        shuffle_items(planes, items, count, 2);
    else
        memcpy(planes, items, count);
}

int chunker_compress(const struct chunker *chunker, struct batch *batch, struct error *error)
{
    if (batch->encoded_size == 0)
        return 0;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    uint8_t *planes = malloc(chunker->chunk_rows * sizeof(uint32_t));
    int status = compressor && planes ? 0 : error_no_memory(error);
    for (size_t at = 0; status == 0 && at < batch->encoded_size; at += chunk_size(chunker)) {
        uint8_t *start = (uint8_t *)batch->encoded.data + at;
        for (int i = 0; i < DIGI_COLUMNS; i++) {
            size_t item_size = chunker->columns[i].item_size;
            shuffle(planes, start + chunker->offsets[i], chunker->chunk_rows, item_size);
            ((struct chunk *)start)->compressed_sizes[i] = libdeflate_zlib_compress(
                compressor, planes, chunker->chunk_rows * item_size, start + chunker->offsets[i],
                chunker->offsets[i + 1] - chunker->offsets[i]);
        }
    }
    free(planes);
    libdeflate_free_compressor(compressor);
    return status;
}

int chunker_write(const struct chunker *chunker, const struct batch *batch)
{
    for (size_t at = 0; at < batch->encoded_size; at += chunk_size(chunker)) {
        const char *start = (const char *)batch->encoded.data + at;
        const struct chunk *chunk = (const struct chunk *)start;
        for (int i = 0; i < DIGI_COLUMNS; i++)
            if (column_append_chunk(&chunker->columns[i], start + chunker->offsets[i],
                                    chunk->compressed_sizes[i], chunk->rows) < 0)
                return -1;
    }
    return 0;
}
