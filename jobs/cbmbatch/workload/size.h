/* How much output, time and memory an input takes. */
#ifndef CBM_JOBS_CBMBATCH_WORKLOAD_SIZE_H
#define CBM_JOBS_CBMBATCH_WORKLOAD_SIZE_H

#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/slurm/resources.h"

/* From the first timeslice of an archive. Negative if that cannot be unpacked. */
struct size_sample {
    double output_per_input_byte, output_per_timeslice;
};
struct size_sample workload_sample(const struct manifest *manifest, const char *path);
double workload_estimate(const struct manifest *manifest, struct size_sample sample, int64_t size);

/* What to ask of Slurm for an input of that size. */
struct needs workload_needs(const struct manifest *manifest, const json_t *options, int64_t size,
                            bool gpu);

#endif
