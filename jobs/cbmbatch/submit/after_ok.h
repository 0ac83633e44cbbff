/* The command of --after-ok. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_AFTER_OK_H
#define CBM_JOBS_CBMBATCH_SUBMIT_AFTER_OK_H

#include "jobs/cbmbatch/dataset/dataset.h"

/* If all is done or excluded, takes the command out of the plan, gives up the lock and runs it.
 * Returns its exit code, or -1. */
int after_ok_run(struct dataset *dataset, struct error *error);

#endif
