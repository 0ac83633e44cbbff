/* Turns a command line into a request, and a request into the job of its tasks. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_REQUEST_H
#define CBM_JOBS_CBMBATCH_SUBMIT_REQUEST_H

#include "common/arguments.h"
#include "common/config.h"
#include "jobs/cbmbatch/dataset/dataset.h"
#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/record/plan.h"
#include "jobs/cbmbatch/slurm/job.h"

enum {
    DEFAULT_CPUS = 4
};

/* Reads all but the archives. Call request_free after a failure too. */
int request_read(struct request *request, const struct configuration *configuration,
                 const struct arguments *arguments, struct error *error);
/* Once the dataset's defaults are known: cuda implies a GPU, and a GPU implies cuda. */
int request_settle_gpus(struct request *request, const struct manifest *manifest,
                        const struct arguments *arguments, struct error *error);

/* Adds slurm.sbatch_options. */
int request_read_site_options(struct words *options, const struct configuration *configuration,
                              struct error *error);
/* slurm.follow_up_options as a new array, or NULL. */
json_t *request_follow_up_options(const struct configuration *configuration, struct error *error);

/* What a task asks for if its input has that size. */
struct needs request_needs(const struct request *request, const struct manifest *manifest,
                           uint64_t input_bytes);
/* Adds the request's options to those that the job has, and then the resources. Options such as
 * --hold and --begin count only until the request has started. */
void request_make_job(struct job *job, const struct request *request, struct needs needs,
                      bool has_started, struct slurm_site *site);

/* Notes the time and memory that the workload asks for. Says how much output it will make, and
 * warns if that does not fit. */
void request_estimate(struct request *request, const struct dataset *dataset);

#endif
