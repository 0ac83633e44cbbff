/* Starts what a plan wants, as Slurm arrays or on this machine. All of it needs the lock and a
 * reconciled dataset, and a dry run changes nothing. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_LAUNCH_H
#define CBM_JOBS_CBMBATCH_SUBMIT_LAUNCH_H

#include "jobs/cbmbatch/commands/commands.h"
#include "jobs/cbmbatch/record/plan.h"
#include "jobs/cbmbatch/slurm/cluster.h"
#include "jobs/cbmbatch/slurm/slurm.h"

enum launch_mode {
    LAUNCH_NEWEST,   /* the request that the user has just made */
    LAUNCH_DRY_RUN,  /* likewise */
    LAUNCH_FOLLOW_UP /* all requests, unattended */
};

/* launch.c: submits what fits, queues the follow-up job or that of --after-ok, saves the plan. */
int launch_on_slurm(struct dataset *dataset, struct plan *plan, enum launch_mode mode,
                    struct error *error);

/* arrays.c */
struct round {
    const struct dataset *dataset;
    enum launch_mode mode;
    struct slurm_cluster cluster;
    bool uses_plugins;
    size_t room, submitted;
    struct words jobs; /* the ids of the dataset's arrays that have not ended */
};
/* Returns 0, or -1 if some of those that are due were left, for the reason in `error`. */
int submit_arrays(struct round *round, const struct request *request, struct error *error);

/* local.c: runs the newest request with its retries. It gives up the lock while tasks run. */
int launch_locally(struct dataset *dataset, struct plan *plan, bool dry_run, struct error *error);

/* follow_up.c: if all is done or excluded, takes the command of --after-ok out of the plan, gives
 * up the lock and runs it. Returns its exit code, or -1. */
int run_after_ok(struct dataset *dataset, struct error *error);

#endif
