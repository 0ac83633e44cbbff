/* The names in an HDF5 digi file, which its writer and its reader share. See docs/formats.md. */
#ifndef CBM_UNPACKER_HDF5_LAYOUT_H
#define CBM_UNPACKER_HDF5_LAYOUT_H

#include "unpacker/digifile/hdf5_column.h"

#define HDF5_FORMAT_NAME "cbm-digis"
#define MODULE_ADDRESSES "/modules/address"

enum {
    HDF5_FORMAT_VERSION = 1,
    MAX_CHUNK_ROWS = 1 << 18, /* a chunk of times then fits HDF5's default cache */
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
    TIMESLICE_FIRST,
    TIMESLICE_COUNT,
    TIMESLICE_COLUMNS
};

extern const char *const digi_paths[DIGI_COLUMNS], *const timeslice_paths[TIMESLICE_COLUMNS];

size_t digi_item_size(enum digi_column column, size_t module_count);

/* An open file and its long columns. Starts as {0}. */
struct hdf5_file {
    hid_t id;
    struct column digis[DIGI_COLUMNS], timeslices[TIMESLICE_COLUMNS];
};

/* Returns -1 if what was written could not be flushed. May be called again. */
int hdf5_file_close(struct hdf5_file *file);

#endif
