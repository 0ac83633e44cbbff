/* Writes an archive of given timeslices. */
#ifndef CBM_TESTS_SAVED_ARCHIVE_H
#define CBM_TESTS_SAVED_ARCHIVE_H

#include "unpacker/tools/synth/archive_writer.h"

/* Open, add and commit in one, without sync. */
int archive_save(const char *path, struct archive_layout layout,
                 const struct timeslice_draft *timeslices, size_t count, struct error *error);

#endif
