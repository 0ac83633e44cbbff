/* Ends a process that a job has left behind, and no other. */
#ifndef CBM_NODE_LEFTOVER_H
#define CBM_NODE_LEFTOVER_H

#include "common/cluster/job_note.h"

#include <stdbool.h>
#include <sys/types.h>

/* Kills it if it is the user's, and its cgroup or its SLURM_JOB_ID names the job. Returns whether
 * it did. */
bool leftover_end(pid_t process, const struct job_note *job);

/* Whether this process is in the cgroup of a job, as with PrologFlags=RunInJob. */
bool running_inside_job(void);

#endif
