/* What an archive holds, found from its structure without decoding it. */
#ifndef CBM_UNPACKER_SURVEY_H
#define CBM_UNPACKER_SURVEY_H

#include "common/compute/json.h"
#include "common/error.h"
#include "unpacker/source/systems.h"

/* Adds the keys that docs/formats.md lists for `info` to `survey`. If the archive is not whole it
 * returns -1, and the keys cover the timeslices before the fault; a bad header leaves none. */
int survey_archive(const char *path, json_t *survey, struct error *error);

/* Checks all that `unpack` would check of these systems, and counts the timeslices. */
int check_archive(const char *path, struct system_set systems, uint64_t *timeslices,
                  struct error *error);

#endif
