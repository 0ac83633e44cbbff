/* Runs a task's workload as a child, and stops it when the task is told to stop. */
#ifndef CBM_JOBS_CBMBATCH_TASK_SUPERVISOR_H
#define CBM_JOBS_CBMBATCH_TASK_SUPERVISOR_H

#include "db/attempt.h"
#include "jobs/cbmbatch/words.h"

#include <signal.h>

struct supervisor {
    sigset_t signals, mask_before;
    pid_t child;
    bool stopped; /* a signal has told this process to end */
    bool resumes; /* set it for a workload that saves a checkpoint when it is stopped */
    bool warned;  /* it has been stopped for that, on a warning */
};

/* SIGUSR1 and SIGUSR2 are warnings, which sbatch's --signal sends ahead of the time limit. They
 * stop only a workload that can resume; another may still finish. After this call they kill neither
 * this process nor its children. */
void supervisor_ignore_warnings(void);

/* Between the two, requests to stop are blocked, and noticed only while waiting. So none can come
 * between an attempt's start and its result. */
void supervisor_begin(struct supervisor *supervisor);
void supervisor_end(const struct supervisor *supervisor);

/* The child writes to `log`, and dies with this process. */
int supervisor_start(struct supervisor *supervisor, const struct words *command, int log,
                     struct error *error);
/* Also stops the child if its work folder is taken away. Returns its exit code. */
int supervisor_await(struct supervisor *supervisor, const char *directory,
                     const struct attempt *attempt);

/* Returns false if a request to stop has cut it short. */
bool supervisor_pause(struct supervisor *supervisor, double seconds);

#endif
