/* One task: claims an attempt, runs the workload as a child, and records what became of it. */
#ifndef CBM_JOBS_CBMBATCH_TASK_TASK_H
#define CBM_JOBS_CBMBATCH_TASK_TASK_H

#include "db/attempt.h"
#include "jobs/cbmbatch/record/manifest.h"

struct task_outcome {
    int exit_code; /* 0 if the archive is done, or was not this task's to do */
    bool stopped;  /* a signal has told this process to end */
    bool has_note; /* it failed or did nothing, and `note` says why */
    struct error note;
};

/* `attempt` is as for claim_attempt, and stays the caller's to free. `options` are the
 * submission's, or NULL. Returns -1 only if the outcome could not be recorded. Works without the
 * database. */
int task_run(const char *directory, struct attempt *attempt, json_t *options,
             struct task_outcome *outcome, struct error *error);

#endif
