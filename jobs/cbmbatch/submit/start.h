/* What `submit` and `rerun` do with the archives that they have chosen. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_START_H
#define CBM_JOBS_CBMBATCH_SUBMIT_START_H

#include "jobs/cbmbatch/commands/commands.h"
#include "jobs/cbmbatch/record/plan.h"

extern const struct option_spec start_options[];

struct launch {
    bool local, dry_run;
    struct request request;
    struct plan plan;
};

/* Locks and reconciles the dataset, calls launch_make_room, and picks. */
typedef int chooser(struct dataset *dataset, struct launch *launch,
                    const struct arguments *arguments, struct error *error);

int launch_make_room(struct launch *launch, const struct dataset *dataset, struct error *error);
void launch_pick(struct launch *launch, const struct dataset *dataset, size_t position);

/* Starts what `choose` picks, and waits for it if asked to. Returns an exit code, or -1. */
int choose_and_start(struct dataset *dataset, const struct arguments *arguments, chooser *choose,
                     struct error *error);

#endif
