/* HDF5 attributes as JSON: unsigned numbers, texts, and lists of texts. Failure is -1 or NULL. */
#ifndef CBM_UNPACKER_HDF5_ATTRIBUTES_H
#define CBM_UNPACKER_HDF5_ATTRIBUTES_H

#include "unpacker/core/json.h"

#include <hdf5.h>

int attribute_write_number(hid_t object, const char *name, uint64_t number);
int attribute_read_number(hid_t object, const char *name, uint64_t *number);

/* Writes each value as an attribute, booleans as 0 and 1, and all once more as one JSON text. */
int attributes_write(hid_t object, json_t *values);
/* Reads that text alone. Texts of variable length, which h5py gives as `str`, have no checksum in
 * HDF5, and a damaged one can make it loop for ever. */
json_t *attributes_read(hid_t object);

#endif
