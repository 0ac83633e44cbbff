/* The small parts of an HDF5 digi file: lists of addresses, constants, and counters. */
#ifndef CBM_UNPACKER_HDF5_METADATA_H
#define CBM_UNPACKER_HDF5_METADATA_H

#include "unpacker/core/tally.h"

#include <hdf5.h>

/* Fails as the functions of a column do. `tallies` may be NULL. */
int metadata_write(hid_t file, const struct content *content, const struct tallies *tallies);

int metadata_read_addresses(hid_t file, struct content *content, size_t table, struct error *error);
/* After the addresses. */
int metadata_read_constants(hid_t file, struct content *content, struct error *error);
int metadata_read_tallies(hid_t file, const struct json_t *description, struct tallies *tallies,
                          struct error *error);

#endif
