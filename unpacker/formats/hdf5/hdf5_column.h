/* A one-dimensional dataset of numbers with a checksum, written or read from its first
 * row to its last. Functions that fail return -1, and leave the message to their caller. */
#ifndef CBM_UNPACKER_HDF5_COLUMN_H
#define CBM_UNPACKER_HDF5_COLUMN_H

#include "unpacker/core/buffer.h"

#include <hdf5.h>
#include <stdbool.h>
#include <stdint.h>

/* Linux takes a fifth less time for writes that start and end at multiples of this. */
enum {
    WRITE_BLOCK_BYTES = 64 << 10
};

enum item_type {
    ITEM_U8,
    ITEM_U16,
    ITEM_U32,
    ITEM_U64,
    ITEM_F64,
    ITEM_TYPES
};

/* Starts as {0}. */
struct column {
    const char *path; /* the caller's string */
    hid_t dataset;
    enum item_type type;
    size_t item_size;
    uint64_t rows;      /* in the file */
    uint64_t rows_read; /* of them */
    struct buffer held; /* later rows, which do not fill a block yet */
    size_t held_rows;
    struct XXH3_state_s *checksum;
};

/* A thread calls this before it uses HDF5, which would else print its errors. */
void hdf5_enter(void);

/* Access properties, for the caller to close. */
hid_t hdf5_file_access(size_t chunk_cache_bytes);

/* Makes the groups of `path` too. */
int column_create(struct column *column, hid_t file, const char *path, enum item_type type,
                  size_t chunk_rows, bool compress);
/* Every row must pass through here. It does not use HDF5, so it can run beside the others. */
void column_add_to_checksum(struct column *column, const void *items, size_t count);
int column_append(struct column *column, const void *items, size_t count);
/* Appends a chunk that has been through the filters. Only the last may have fewer rows. */
int column_append_chunk(struct column *column, const void *bytes, size_t size, size_t rows);
/* Writes the rest, stores the checksum, and closes. */
int column_finish(struct column *column);
/* All of the above, for a small column. */
int column_save(hid_t file, const char *path, enum item_type type, const void *items, size_t count);

int column_open(struct column *column, hid_t file, const char *path);
/* Reads the next rows, as they are stored. */
int column_read(struct column *column, void *items, size_t count);
/* Reads what is left, and compares the checksum. */
bool column_is_intact(struct column *column);

int column_close(struct column *column);

#endif
