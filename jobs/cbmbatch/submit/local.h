/* --local: the same tasks, one after the other on this machine. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_LOCAL_H
#define CBM_JOBS_CBMBATCH_SUBMIT_LOCAL_H

#include "jobs/cbmbatch/dataset/dataset.h"
#include "jobs/cbmbatch/record/plan.h"

/* Runs the plan's newest request with its retries, and then --after-ok, whose exit code it returns.
 * It needs the lock, and gives it up while tasks run. */
int local_run(struct dataset *dataset, struct plan *plan, bool dry_run, struct error *error);

#endif
