/* What a workload's exit code and summary say of its attempt. */
#ifndef CBM_JOBS_CBMBATCH_TASK_WORKLOAD_RESULT_H
#define CBM_JOBS_CBMBATCH_TASK_WORKLOAD_RESULT_H

#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/task/scratch.h"

/* Fills in counters and outcome from the program's exit code and the files it has left. */
void workload_take_result(const struct manifest *manifest, struct attempt *attempt, int exit_code,
                          const struct scratch *scratch);

#endif
