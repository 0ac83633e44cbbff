/* The parts of an HDF5 digi file that its writer and its reader share. See docs/formats.md. */
#ifndef CBM_UNPACKER_HDF5_LAYOUT_H
#define CBM_UNPACKER_HDF5_LAYOUT_H

#include "unpacker/formats/hdf5/hdf5_column.h"
#include "unpacker/formats/streams.h"

#define HDF5_FORMAT_NAME "cbm-digis"
#define MODULE_ADDRESSES "/modules/address"

enum {
    HDF5_FORMAT_VERSION = 1,
    MAX_CHUNK_ROWS = 1 << 18, /* a chunk of times then fits HDF5's default cache */
    TABLE_BLOCK_ROWS = 1024,
};

enum digi_column {
    DIGI_TIME,
    DIGI_CHANNEL,
    DIGI_ADC,
    DIGI_MODULE,
    DIGI_COLUMNS
};

enum timeslice_column {
    TIMESLICE_INDEX,
    TIMESLICE_START,
    TIMESLICE_ORIGIN,
    TIMESLICE_COLUMNS
};

enum range_column {
    RANGE_FIRST,
    RANGE_COUNT,
    RANGE_COLUMNS
};

enum event_column {
    EVENT_TIMESLICE,
    EVENT_TIME,
    EVENT_FIRST,
    EVENT_COUNT,
    EVENT_COLUMNS
};

/* A stream's digis are the group of its number. Its ranges have a row for each timeslice. */
enum group_kind {
    GROUP_DIGIS = STREAM_MAIN,
    GROUP_PULSER = STREAM_PULSER,
    GROUP_RANGES,
    GROUP_PULSER_RANGES,
    GROUP_TIMESLICES,
    GROUP_EVENTS,
    GROUP_KINDS,
    MOST_COLUMNS = DIGI_COLUMNS
};

union table_cell {
    uint64_t number;
    double real;
};

/* Columns of equal length. Those of 8 bytes can be used by row, through the block. */
struct group {
    int column_count; /* 0 if the file has no such group */
    struct column columns[MOST_COLUMNS];
    union table_cell block[MOST_COLUMNS][TABLE_BLOCK_ROWS];
    size_t block_rows, block_rows_taken;
};

/* Starts as {0}. */
struct hdf5_file {
    hid_t id;
    size_t module_count;
    bool has_pulser, has_events;
    struct group groups[GROUP_KINDS];
};

bool group_exists(const struct hdf5_file *file, enum group_kind kind);

/* These fail as the functions of a column do. */
int group_create(struct hdf5_file *file, enum group_kind kind, size_t chunk_rows, bool compress);
int group_add_row(struct group *group, const union table_cell *row);
/* Writes the last rows and the checksums. */
int group_finish(struct group *group);

/* These name the column that failed in `path`. */
int group_open(struct hdf5_file *file, enum group_kind kind, const char **path);
/* Gives the next row without taking it. Returns 1, or 0 at the end, or -1. */
int group_peek_row(struct group *group, union table_cell *row, const char **path);

static inline void group_take_row(struct group *group)
{
    group->block_rows_taken++;
}

/* Returns -1 if what was written could not be flushed. May be called again. */
int hdf5_file_close(struct hdf5_file *file);

#endif
