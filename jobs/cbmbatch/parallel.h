/* Looks at many files at once: on a cluster's file system, each look is a wait for the server. */
#ifndef CBM_JOBS_CBMBATCH_PARALLEL_H
#define CBM_JOBS_CBMBATCH_PARALLEL_H

#include "common/error.h"

#include <stddef.h>

typedef int parallel_step(void *context, size_t index, struct error *error);

/* Calls `step` for each index below `count`, in any order, and stops after a failure. */
int parallel_for_each(size_t count, parallel_step *step, void *context, struct error *error);

#endif
