/* Hands a job to sbatch, and makes sure that it can start.
 *
 * Unless a QOS has DenyOnLimit, Slurm accepts a job that breaks a limit and lets it wait for ever.
 * A site's plugin may also move a job to another partition or QOS. So what is checked is the job as
 * Slurm has stored it. A failure has one of the kinds that slurm_refusal_of tells apart. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_JOB_H
#define CBM_JOBS_CBMBATCH_SLURM_JOB_H

#include "jobs/cbmbatch/slurm/resources.h"

/* Starts as {0}. */
struct job {
    struct words options; /* a list of sbatch_options.h */
    struct words script;  /* its path and arguments */
    struct limits limits;
    bool memory_is_ours; /* and so may be asked for in another form */
};
void job_free(struct job *job);

/* Reads the limits for the options' partition, account and QOS. */
void job_read_limits(struct job *job, struct slurm_site *site, bool needs_gpus);
/* Then adds the resources that the options leave open. */
void job_add_resources(struct job *job, struct needs needs);

/* For a shell. The caller frees it. May be NULL. */
char *job_command_line(const struct job *job);

/* Fails, with limit and remedy, if its options are beyond the limits. It asks Slurm nothing. */
int job_check_options(const struct job *job, struct error *error);
/* Asks whether sbatch would accept it now, and submits nothing. */
int job_test(struct job *job, struct error *error);
/* A job that can never start is cancelled again. `*remarks` is what else sbatch has printed, for
 * the caller to free; `remarks` may be NULL. */
int job_submit(struct job *job, struct slurm_site *site, int64_t *job_id, char **remarks,
               struct error *error);

/* Fails, with limit and remedy, if that job waits and will never start. */
int job_check_waiting(struct slurm_site *site, int64_t job_id, struct error *error);
/* Whether a job that waits for this reason is worth that check. */
bool job_reason_may_be_final(const char *reason);

#endif
