/* What the cluster offers and allows. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_CLUSTER_H
#define CBM_JOBS_CBMBATCH_SLURM_CLUSTER_H

#include "db/attempt.h"
#include "jobs/cbmbatch/words.h"

struct slurm_cluster {
    char name[LABEL_SIZE];
    size_t largest_array;  /* 0 if arrays are switched off */
    size_t most_jobs;      /* of all users together */
    size_t memory_seconds; /* a job that has ended stays in the queue at least that long */
    uint64_t megabytes_per_node, megabytes_per_cpu; /* for a job; UINT64_MAX without a limit */
    bool enforces_limits;                           /* those of QOS and associations */
    bool enforces_budgets;                          /* it starts no job that could overrun one */
    bool has_submit_plugin, has_prolog, has_epilog; /* the suite's plugin; any prolog and epilog */
    bool submit_plugin_is_last, runs_prolog_at_allocation;
};
int slurm_cluster_read(struct slurm_cluster *cluster, struct error *error);

/* How many of `wanted` tasks the controller has room for, with some left for others. */
size_t slurm_room(const struct slurm_cluster *cluster, size_t wanted);

/* Whether sbatch has the suite's plugin. */
bool slurm_has_job_options(void);

#endif
