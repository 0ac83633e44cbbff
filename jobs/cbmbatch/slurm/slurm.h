/* Talks to Slurm through its commands, so that one build works with every release. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_SLURM_H
#define CBM_JOBS_CBMBATCH_SLURM_SLURM_H

#include "jobs/cbmbatch/words.h"

#include <stdint.h>

/* Runs an sbatch command. `*remarks` is what else it printed, for the caller to free. */
int slurm_submit(const struct words *command, unsigned seconds, int64_t *job_id, char **remarks,
                 struct error *error);

/* Runs a command without the user's default filters, and frees it. Returns its output for the
 * caller to free, or NULL. */
char *slurm_ask(struct words *command, struct error *error);

/* Runs a command of which only the success matters. */
int slurm_try(const struct words *command, struct error *error);

/* For the answers: a text that is digits only, and how many parts a separator makes of a text. */
bool slurm_parse_number(const char *text, int64_t *number);
size_t slurm_count_parts(const char *text, char separator);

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
