/* The figures of a dataset at a glance. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_OVERVIEW_H
#define CBM_JOBS_CBMBATCH_DATASET_OVERVIEW_H

#include "jobs/cbmbatch/dataset/dataset.h"

struct overview {
    size_t counts[STATE_COUNT];
    size_t active, unsettled;
    size_t truncated, lossy;             /* among those that are done */
    uint64_t digis, bytes, output_bytes; /* of those that are done */
    double bytes_per_second;             /* while any task ran; 0 if unknown */
    double seconds_left;                 /* for the active ones; negative if unknown */
};

struct overview overview_of(const struct dataset *dataset);

#endif
