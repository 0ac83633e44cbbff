/* The options that a site and a user give to sbatch, on command lines and through SBATCH_*
 * variables. In a list that these functions have made, each option is one word, "--name" or
 * "--name=value", and a later option has taken the place of one that it contradicts. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_SBATCH_OPTIONS_H
#define CBM_JOBS_CBMBATCH_SLURM_SBATCH_OPTIONS_H

#include "jobs/cbmbatch/words.h"

#include <stdint.h>

/* What an option is about, and so which jobs need it. */
enum option_scope {
    SCOPE_PLACE = 1, /* for whom, where and in what environment a job runs; also plugins' options */
    SCOPE_TASK = 2,  /* a task's resources and output */
    SCOPE_START = 4, /* when the first tasks start */
    SCOPE_ALL = 7
};

/* These add to the list. They refuse what would keep sbatch from submitting the array that it is
 * asked to, or send it where it would not be found again. The first adds the other variables
 * even then. */
int sbatch_read_variables(struct words *options, struct error *error);
int sbatch_read_words(struct words *options, const struct words *given, struct error *error);
/* Adds those of a stored array that have one of these scopes. */
void sbatch_add_stored(struct words *options, const json_t *stored, unsigned scopes);

/* Whether sbatch_read_variables knows the variable in that "NAME=value". */
bool sbatch_knows_variable(const char *entry);

/* These take "--name=value". The second does nothing if the option, or one that it contradicts,
 * is in the list. */
void sbatch_set(struct words *options, const char *format, ...) PRINTF_LIKE(2);
void sbatch_set_default(struct words *options, const char *format, ...) PRINTF_LIKE(2);

/* The value, "" for a switch, or NULL. */
const char *sbatch_value(const struct words *options, const char *name);
/* The word that asks Slurm itself for GPUs, or NULL. */
const char *sbatch_gpu_option(const struct words *options);

/* These round up, and give 0 for no limit and for text that they cannot read. */
uint64_t sbatch_parse_minutes(const char *text);
uint64_t sbatch_parse_megabytes(const char *text);

#endif
