/* The two sides of the SPANK plugin. Only these and its entry points write messages. */
#ifndef CBM_SPANK_PLUGIN_SPANK_CBM_H
#define CBM_SPANK_PLUGIN_SPANK_CBM_H

#include "common/cluster/slurm_versions.h"
#include "spank-plugin/request.h"

#include <slurm/spank.h>

/* Set beside the job's variables, so that a job submitted from it can tell that they are not its
 * own. */
#define VARIABLES_MARK "CBM_JOB_OPTIONS"

/* client.c, in sbatch, salloc and srun. */

/* Slurm hands a job's options on to the commands that run in it, and so to a new job. */
void client_forget_inherited_options(void);
/* Checks the options, and sends them along with the job. */
int client_submit(spank_t spank, const struct request *request, struct error *error);

/* step.c, in slurmstepd. */

/* Sets the step's variables from the prolog's note. Fails if the step must not run. */
int step_prepare(spank_t spank, const struct request *request, struct error *error);

#endif
