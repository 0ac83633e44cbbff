/* Submits the jobs of dataset/follow_up.h.
 *
 * The follow-up job is built from what it needs: of the tasks' options only those that say for whom
 * and where a job runs, and the least resources that the limits allow. The job of --after-ok has
 * the tasks' options. If a site refuses either, or would never start it, it is shaped like a task,
 * since the site takes those. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_FOLLOW_UP_JOB_H
#define CBM_JOBS_CBMBATCH_SUBMIT_FOLLOW_UP_JOB_H

#include "jobs/cbmbatch/dataset/follow_up.h"
#include "jobs/cbmbatch/slurm/job.h"

struct follow_up {
    enum follow_up_kind kind;
    const char *name, *directory; /* the dataset's; without a directory the job does nothing */
    const json_t *task_options;   /* for sbatch */
    const json_t *own_options;    /* on top of those; may be NULL */
    uint64_t task_gpus;
    const char *when; /* an option of sbatch, or NULL */
};

int follow_up_submit(const struct follow_up *job, struct slurm_site *site, int64_t *job_id,
                     struct error *error);

/* For the first task of an array from plain sbatch: queues one behind that array. */
int follow_up_plain_array(const char *directory, int64_t array_id, struct error *error);

#endif
