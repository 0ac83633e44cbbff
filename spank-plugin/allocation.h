/* Turns the options of a new job into resources, and keeps those on it. Runs in slurmctld: it only
 * computes, in time that grows no faster than its input. */
#ifndef CBM_SPANK_PLUGIN_ALLOCATION_H
#define CBM_SPANK_PLUGIN_ALLOCATION_H

#include "common/cluster/slurm_versions.h"
#include "spank-plugin/request.h"

/* The request's texts are those of the job. */
struct request allocation_read_request(const job_desc_msg_t *job);

int allocation_apply(job_desc_msg_t *job, const struct request *request,
                     const struct inventory *inventory, struct error *error);

/* Refuses a change that would part a job with our options from its licences, GPUs or boards.
 * `admin_comment` is the job's, and may be NULL. */
int allocation_check_change(const char *admin_comment, const job_desc_msg_t *change,
                            struct error *error);

#endif
