/* Finds the timeslices that several inputs of a merge hold, so that no digi is stored twice.
 *
 * An index is only a label, so equal indices prove nothing and the rows decide. Files are read for
 * this only if they share an index with another. Repeats within one file are that file's affair. */
#ifndef CBM_UNPACKER_REPEATS_H
#define CBM_UNPACKER_REPEATS_H

#include "unpacker/tools/merge/timeline.h"

/* Takes each timeslice out of a sorted timeline whose `wanted` rows equal those of an earlier one.
 * `dropped` has a zeroed number for each file, and gets how many timeslices that file has lost.
 * Fails if two timeslices differ, but have many rows in common: neither can be chosen. */
int repeats_drop(struct timeline *timeline, size_t *dropped, struct error *error);

#endif
