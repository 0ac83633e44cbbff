/* The CPUs, time, memory and nodes that a job asks for. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_RESOURCES_H
#define CBM_JOBS_CBMBATCH_SLURM_RESOURCES_H

#include "jobs/cbmbatch/slurm/cluster.h"

struct needs {
    uint64_t minutes, megabytes;               /* ours, for where the options name none */
    unsigned time_doublings, memory_doublings; /* these also raise what the options name */
};

uint64_t resources_default_cpus(const struct slurm_partition *partition);

/* The name of the option by which these ask for memory, or NULL. */
const char *resources_memory_option(const struct words *options);

/* Adds options for after the user's own. They stay within what the partition offers. */
void resources_add_options(struct words *command, const struct words *options,
                           const struct slurm_partition *partition, struct needs needs);
/* Keeps the job off those nodes, unless no other is left or the user has chosen the nodes. */
void resources_avoid_nodes(struct words *command, const struct words *options,
                           const struct slurm_partition *partition, const struct words *nodes);

#endif
