/* A user's jobs, as squeue lists them. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_QUEUE_H
#define CBM_JOBS_CBMBATCH_SLURM_QUEUE_H

#include "common/error.h"
#include "db/attempt.h"

#include <stdbool.h>

enum job_phase {
    JOB_WAITING,
    JOB_ACTIVE, /* also any state that a later Slurm may invent */
    JOB_ENDED
};

/* What it means for a task that was running if its job is now in that state; or NULL. */
const char *slurm_state_cause(const char *state);

/* One task of a job array, or with an UNKNOWN task_id a job that is no array. */
struct slurm_task {
    int64_t job_id, task_id, restart_count;
    int64_t submitted_at; /* in ms; a requeue renews it. May be UNKNOWN */
    enum job_phase phase;
    const char *cause; /* what its state says about its end, or NULL */
    const char *state, *node, *reason, *directory, *command, *name, *comment;
};

/* Starts as {0}. */
struct slurm_queue {
    char *text;
    struct slurm_task *tasks; /* by job and task */
    size_t count;
};

/* Lists a user's tasks, including those that ended a short while ago, in one call. */
int slurm_queue_read(struct slurm_queue *queue, int64_t uid, struct error *error);
/* Lists one job, or the rest of the array whose id that is. */
int slurm_queue_read_job(struct slurm_queue *queue, int64_t job_id, struct error *error);
/* Takes over squeue's text. */
int slurm_queue_parse(struct slurm_queue *queue, char *text, struct error *error);
const struct slurm_task *slurm_queue_find(const struct slurm_queue *queue, int64_t job_id,
                                          int64_t task_id);
/* Any task of that job, or NULL. */
const struct slurm_task *slurm_queue_find_job(const struct slurm_queue *queue, int64_t job_id);
void slurm_queue_free(struct slurm_queue *queue);

#endif
