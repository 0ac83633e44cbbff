/* The CPUs, GPUs, time, memory and nodes that a job asks for. What a user has asked for stays as it
 * is; the rest is chosen within the limits. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_RESOURCES_H
#define CBM_JOBS_CBMBATCH_SLURM_RESOURCES_H

#include "jobs/cbmbatch/slurm/limits.h"

/* For where the options name none. 0 leaves it to Slurm. */
struct needs {
    uint64_t cpus, gpus, minutes, megabytes;
    unsigned time_doublings, memory_doublings; /* these also raise what the options name */
};

/* The name of the option by which these ask for memory, or NULL. */
const char *resources_memory_option(const struct words *options);

void resources_add(struct words *options, const struct limits *limits, struct needs needs);
/* Keeps the job off those nodes, unless no other is left or the user has chosen the nodes. */
void resources_avoid_nodes(struct words *options, const struct limits *limits,
                           const struct words *nodes);

#endif
