/* How a task gets an attempt of its own, or learns that there is nothing for it to do. */
#ifndef CBM_JOBS_CBMBATCH_TASK_CLAIM_H
#define CBM_JOBS_CBMBATCH_TASK_CLAIM_H

#include "db/attempt.h"
#include "jobs/cbmbatch/record/manifest.h"

/* `attempt` says who asks. Its number is the reserved one, or 0 for a task from plain sbatch.
 * `manifest` holds only its archive. Returns 0 when the attempt's start is recorded and its work
 * folder exists, 1 with the reason in `error` if the task must not run, or -1. */
int claim_attempt(const char *directory, const struct manifest *manifest, struct attempt *attempt,
                  struct error *error);

#endif
