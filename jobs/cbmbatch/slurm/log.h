/* The file into which Slurm writes a task's output. The node also notes there why it ends a job,
 * and that outlasts the controller's memory. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_LOG_H
#define CBM_JOBS_CBMBATCH_SLURM_LOG_H

#include "db/attempt.h"
#include "jobs/cbmbatch/record/folder.h"
#include "jobs/cbmbatch/words.h"

/* Adds sbatch's options for logs in that folder: of an array if `name` is NULL, else for that one
 * file. */
void slurm_add_output_option(struct words *command, const char *folder, const char *name);

struct path slurm_log_path(const char *directory, const struct attempt *attempt);

/* For a task in a job: marks where its attempt begins, and makes slurm_log_path lead to its
 * standard error if that goes elsewhere. */
void slurm_log_begin(const char *directory, const struct attempt *attempt);

/* The cause that the node gave for ending that attempt, or NULL. */
const char *slurm_log_cause(const char *directory, const struct attempt *attempt);

#endif
