/* The options that a site and a user give to sbatch. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_SBATCH_OPTIONS_H
#define CBM_JOBS_CBMBATCH_SLURM_SBATCH_OPTIONS_H

#include "jobs/cbmbatch/words.h"

#include <stdint.h>

/* Refuses options and variables with which sbatch would not submit the array that it is asked to,
 * or to a cluster where it would not be found again. */
int sbatch_check_options(const struct words *options, struct error *error);

/* The value that sbatch would take from the options or else the environment, or NULL. */
const char *sbatch_option_value(const struct words *options, const char *name);

/* To which jobs an option is passed. */
enum option_reach {
    REACH_FIRST_ARRAYS, /* it says when to start */
    REACH_WORK,         /* it describes a task: also later arrays and the job of --after-ok */
    REACH_EVERY_JOB     /* account, partition and all others: also the follow-up job */
};
/* Adds those that reach at least that far. */
void sbatch_add_options(struct words *command, const struct words *options,
                        enum option_reach reach);

/* These round up, and give 0 for no limit and for text that they cannot read. */
uint64_t sbatch_parse_minutes(const char *text);
uint64_t sbatch_parse_megabytes(const char *text);

#endif
