/* The canonical CSV, which `dump` prints and `-o OUT.csv` writes. */
#ifndef CBM_UNPACKER_CSV_H
#define CBM_UNPACKER_CSV_H

#include "unpacker/core/digis.h"
#include "unpacker/source/file_kind.h"

/* Puts the lines of the batch's digis into its `encoded`. */
int csv_encode(struct batch *batch, const uint32_t *addresses, struct error *error);

#endif
