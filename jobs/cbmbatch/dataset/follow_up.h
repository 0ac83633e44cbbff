/* A dataset's two jobs that are no tasks. The follow-up job waits for the arrays, reconciles, and
 * submits what the plan still wants. The other one runs the command of --after-ok. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_FOLLOW_UP_H
#define CBM_JOBS_CBMBATCH_DATASET_FOLLOW_UP_H

#include "common/config.h"
#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/slurm/queue.h"
#include "jobs/cbmbatch/words.h"

enum follow_up_kind {
    FOLLOW_UP_RECONCILE,
    FOLLOW_UP_AFTER_OK
};

/* Such a job of that dataset that waits, else one that runs, else NULL. */
const struct slurm_task *follow_up_find(const struct slurm_queue *queue, const char *directory,
                                        enum follow_up_kind kind);

struct follow_up {
    const struct manifest *manifest;
    const char *directory;
    const struct configuration *configuration;
    const struct words *options; /* of the tasks */
};

/* Queues the follow-up job. `when` is an option of sbatch. */
int follow_up_submit(const struct follow_up *job, const char *when, int64_t *job_id,
                     struct error *error);
int follow_up_submit_after_ok(const struct follow_up *job, int64_t *job_id, struct error *error);

/* For the first task of an array from plain sbatch: queues one behind that array. */
int follow_up_plain_array(const char *directory, int64_t array_id, struct error *error);

#endif
