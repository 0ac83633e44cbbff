/* Talks to Slurm through its commands, so that one build works with every release. */
#ifndef CBM_JOBS_SLURM_H
#define CBM_JOBS_SLURM_H

#include "db/attempt.h"
#include "jobs/words.h"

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
/* Takes over squeue's text. */
int slurm_queue_parse(struct slurm_queue *queue, char *text, struct error *error);
const struct slurm_task *slurm_queue_find(const struct slurm_queue *queue, int64_t job_id,
                                          int64_t task_id);
bool slurm_queue_has_job(const struct slurm_queue *queue, int64_t job_id);
void slurm_queue_free(struct slurm_queue *queue);

struct slurm_cluster {
    char name[LABEL_SIZE];
    size_t largest_array;  /* 0 if arrays are switched off */
    size_t most_jobs;      /* of all users together */
    size_t memory_seconds; /* a job that has ended stays in the queue at least that long */
};
int slurm_cluster_read(struct slurm_cluster *cluster, struct error *error);

/* How many of `wanted` tasks the controller has room for, with some left for others. */
size_t slurm_room(const struct slurm_cluster *cluster, size_t wanted);

/* Whether sbatch has the suite's plugin. */
bool slurm_has_job_options(void);

/* The CPU count of the largest node, or 0 if that is not known. */
uint64_t slurm_most_cpus(void);

/* Refuses options and variables with which sbatch would not submit the array that it is asked to,
 * or to a cluster where it would not be found again. */
int slurm_check_options(const struct words *options, struct error *error);

/* Runs an sbatch command. `*remarks` is what else it printed, for the caller to free. */
int slurm_submit(const struct words *command, int64_t *job_id, char **remarks, struct error *error);

/* Takes words such as "12" and "12_3". Jobs that have ended are no error. */
int slurm_cancel(const struct words *jobs, struct error *error);

#endif
