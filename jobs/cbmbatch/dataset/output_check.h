/* Holds the done attempts of a dataset against the files that are there now. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_OUTPUT_CHECK_H
#define CBM_JOBS_CBMBATCH_DATASET_OUTPUT_CHECK_H

#include "jobs/cbmbatch/dataset/dataset.h"

/* Fills in each archive's findings. With the lock it also reads a bounded amount of the outputs
 * that have been touched, and records what it has found. */
void inspect_dataset(const struct dataset *dataset);

#endif
