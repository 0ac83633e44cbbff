/* Which backend runs. */
#ifndef CBM_UNPACKER_PIPELINE_CHOICE_H
#define CBM_UNPACKER_PIPELINE_CHOICE_H

#include "unpacker/core/backend.h"

/* What `auto` goes by. */
struct workload {
    double sts_bytes; /* estimated from the first timeslice */
    uint64_t timeslice_bytes;
    int threads;
    double sink_seconds_per_digi; /* that the sink takes in all */
};

bool gpu_pays(const struct workload *workload);

/* Notes in the report what will run. Returns NULL on failure. */
struct backend *choose_backend(const struct unpack_settings *settings, const struct sink *sink,
                               struct unpack_report *report, struct error *error);

#endif
