/* HDF5 attributes as JSON: unsigned numbers, texts, and lists of texts. Failure is -1 or NULL. */
#ifndef CBM_UNPACKER_HDF5_ATTRIBUTES_H
#define CBM_UNPACKER_HDF5_ATTRIBUTES_H

#include "unpacker/json.h"

#include <hdf5.h>

int attribute_write_number(hid_t object, const char *name, uint64_t number);
int attribute_read_number(hid_t object, const char *name, uint64_t *number);

/* Booleans become 0 and 1. */
int attributes_write(hid_t object, json_t *values);
/* Leaves out attributes of other kinds, which a user may have added. */
json_t *attributes_read(hid_t object);

#endif
