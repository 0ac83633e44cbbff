/* The limits that hold for one job: those of its partition's nodes, of the partition, of its QOS
 * and of its association. A limit that cannot be read counts as none. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_LIMITS_H
#define CBM_JOBS_CBMBATCH_SLURM_LIMITS_H

#include "jobs/cbmbatch/slurm/cluster.h"
#include "jobs/cbmbatch/words.h"

#define NO_LIMIT UINT64_MAX

enum resource {
    RESOURCE_MINUTES,
    RESOURCE_CPUS,
    RESOURCE_MEGABYTES,
    RESOURCE_NODES,
    RESOURCE_BILLING,
    RESOURCE_GPUS,
    RESOURCE_CPU_MINUTES,
    RESOURCE_JOBS, /* in the queue at a time */
    RESOURCE_RUNNING_JOBS,
    RESOURCE_COUNT
};

struct limit {
    uint64_t amount;
    char source[128]; /* such as "MaxWall of QOS short" */
};

struct limits {
    struct limit most[RESOURCE_COUNT], least[RESOURCE_COUNT];
    uint64_t node_megabytes; /* of the largest node; 0 if the nodes declare none */
    bool partition_is_up;
    struct words nodes; /* those that take jobs; for the caller to free */
};

/* A cluster, and what it has answered so far. Starts as {0}, and then needs `cluster`. */
struct slurm_site {
    struct slurm_cluster cluster;
    json_t *answers;
    /* Not owned; may be NULL. Takes the answers of slurmdbd, and stands in where that cannot be
     * reached, as from the nodes of some sites. */
    json_t *accounting;
    bool accounting_is_down;
};
void slurm_site_free(struct slurm_site *site);

/* NULL stands for the default. With several partitions, the tightest limits count. */
struct job_place {
    const char *partitions, *account, *qos;
    bool needs_gpus;
};
void limits_read(struct limits *limits, struct slurm_site *site, struct job_place place);

/* The amount in a text such as "cpu=4,mem=2G,gres/gpu=1", or NO_LIMIT. */
uint64_t limits_parse_tres(const char *text, enum resource resource);

/* Fails, with limit and remedy, if a job that asks for these amounts could never start. */
int limits_check(const struct limits *limits, const uint64_t amounts[RESOURCE_COUNT],
                 struct error *error);

/* Such as "at most 5 minutes (MaxWall of QOS short), at most 8 CPUs (...)". */
struct limits_text {
    char text[900];
};
struct limits_text limits_describe(const struct limits *limits);

#endif
