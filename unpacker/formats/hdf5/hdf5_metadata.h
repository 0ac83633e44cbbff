/* What an HDF5 digi file says of its making: settings, cabling and counters. */
#ifndef CBM_UNPACKER_HDF5_METADATA_H
#define CBM_UNPACKER_HDF5_METADATA_H

#include "unpacker/formats/link_tables.h"
#include "unpacker/formats/writer.h"

#include <hdf5.h>

/* Fails as the functions of a column do. */
int metadata_write(hid_t file, const struct digi_writer *writer,
                   const struct unpack_report *report);

/* Does not compare the checksums. Free the tables after a failure too. */
int metadata_read_links(hid_t file, size_t module_count, struct link_tables *tables);

#endif
