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
    bool has_submit_plugin, has_prolog, has_epilog; /* the suite's plugin; any prolog and epilog */
};
int slurm_cluster_read(struct slurm_cluster *cluster, struct error *error);

/* How many of `wanted` tasks the controller has room for, with some left for others. */
size_t slurm_room(const struct slurm_cluster *cluster, size_t wanted);

/* Whether sbatch has the suite's plugin. */
bool slurm_has_job_options(void);

/* The most that a job can get. What is unknown or unlimited is 0. */
struct slurm_partition {
    uint64_t cpus, megabytes, minutes;
    struct words nodes; /* those that take jobs; for the caller to free */
};
/* `names` has commas between them; NULL is the default partition. */
struct slurm_partition slurm_partition_read(const char *names, bool only_with_gpus);

/* Runs an sbatch command. `*remarks` is what else it printed, for the caller to free. */
int slurm_submit(const struct words *command, unsigned seconds, int64_t *job_id, char **remarks,
                 struct error *error);

/* Runs a command without the user's default filters, and frees it. Returns its output for the
 * caller to free, or NULL. */
char *slurm_ask(struct words *command, struct error *error);

/* Runs a command of which only the success matters. */
int slurm_try(const struct words *command, struct error *error);

enum slurm_refusal {
    REFUSAL_LIMIT,   /* fewer jobs may be taken; also ERROR_TOO_LARGE */
    REFUSAL_PASSING, /* the same may be taken later */
    REFUSAL_FINAL
};
enum slurm_refusal slurm_refusal_of(const struct error *error);

/* Lets a waiting job start when those jobs have ended, and not before `seconds` from now. */
int slurm_reschedule(int64_t job_id, const struct words *after_jobs, int seconds,
                     struct error *error);

/* Takes words such as "12" and "12_3". Jobs that have ended are no error. */
int slurm_cancel(const struct words *jobs, struct error *error);
int slurm_cancel_job(int64_t job_id, struct error *error);

#endif
