/* Starts attempts, as Slurm arrays or on this machine. */
#ifndef CBM_JOBS_COMMANDS_LAUNCH_H
#define CBM_JOBS_COMMANDS_LAUNCH_H

#include "jobs/commands/commands.h"

struct launch {
    bool local, dry_run;
    uint64_t cpus, gpus;         /* 0 if not asked for */
    json_t *options;             /* for the workload */
    struct words sbatch_options; /* the site's, then the user's */
    size_t *positions;           /* of the archives to start */
    size_t count;
};

/* Both need the lock, unless it is a dry run. A local run gives it up, and returns at its end. */
int launch_on_slurm(struct dataset *dataset, const struct launch *launch, struct error *error);
int launch_locally(struct dataset *dataset, const struct launch *launch, struct error *error);

#endif
