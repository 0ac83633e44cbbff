/* How a node tells the database of an attempt. */
#ifndef CBM_JOBS_CBMBATCH_TASK_TASK_DATABASE_H
#define CBM_JOBS_CBMBATCH_TASK_TASK_DATABASE_H

#include "db/attempt.h"
#include "jobs/cbmbatch/record/manifest.h"

/* Enters the attempt into the database that the manifest names, within a few seconds. Does nothing
 * unless its rows are those of this very folder. */
int task_tell_database(const char *directory, const struct manifest *manifest,
                       const struct attempt *attempt, struct error *error);

#endif
