/* HDF5 attributes as JSON: numbers, texts, and lists of texts. Failure is -1 or NULL. */
#ifndef CBM_UNPACKER_HDF5_ATTRIBUTES_H
#define CBM_UNPACKER_HDF5_ATTRIBUTES_H

#include "common/compute/hdf5_file.h"
#include "common/compute/json.h"

/* Writes each value as an attribute, booleans as 0 and 1, and all once more as one JSON text. */
int attributes_write(hid_t object, json_t *values);
/* Reads that text alone. Texts of variable length, which h5py gives as `str`, have no checksum in
 * HDF5, and a damaged one can make it loop for ever. */
json_t *attributes_read(hid_t object);

#endif
