/* Which variables Slurm's commands get.
 *
 * sbatch hands its whole environment to the job. Inside another job that would describe the wrong
 * job: an srun would ask for the parent's GPUs and tasks. So there all of Slurm's variables count
 * as the parent's, but for the few that say how to reach Slurm or choose a site's container. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_ENVIRONMENT_H
#define CBM_JOBS_CBMBATCH_SLURM_ENVIRONMENT_H

#include "jobs/cbmbatch/words.h"

/* Like getenv, but NULL for what a parent job has left. */
const char *environment_of_user(const char *name);

/* Adds "NAME=" for each variable that a command must not get: a parent job's, default filters such
 * as SQUEUE_PARTITION, which would hide jobs, and those that have become options of sbatch. */
void environment_list_unwanted(struct words *prefixes);

/* A new object with the user's PATH and settings for Slurm, which a later job may lack. */
json_t *environment_save(void);
/* Puts those back. With `leave_job`, it first removes what describes the present job. */
void environment_restore(json_t *saved, bool leave_job);

#endif
