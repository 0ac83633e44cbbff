/* The options of all workloads on the command line of add, submit and rerun. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_WORKLOADS_H
#define CBM_JOBS_CBMBATCH_COMMANDS_WORKLOADS_H

#include "jobs/cbmbatch/commands/commands.h"

/* A table that `workloads_learn_options` fills. The help leaves its options out. */
extern struct option_spec described_options[];

/* Must come before a command line is split, if its command has that table. */
int workloads_learn_options(struct error *error);

/* The description that --workload names, as a new reference. */
int workloads_choose(const struct configuration *configuration, const struct arguments *arguments,
                     json_t **description, struct error *error);

/* Refuses an option that belongs to another workload only. */
int refuse_foreign_options(const json_t *description, const struct arguments *arguments,
                           struct error *error);

#endif
