/* Runs the stages of several timeslices at once on a team of threads, in bounded memory. */
#ifndef CBM_UNPACKER_PIPELINE_H
#define CBM_UNPACKER_PIPELINE_H

#include "unpacker/core/backend.h"

/* Takes the number of threads from `report`, and fills in the rest. */
int pipeline_run(const struct unpack_settings *settings, struct backend *backend, struct sink *sink,
                 struct unpack_report *report, struct error *error);

#endif
