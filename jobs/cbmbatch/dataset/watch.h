/* What --wait and --watch do. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_WATCH_H
#define CBM_JOBS_CBMBATCH_DATASET_WATCH_H

#include "jobs/cbmbatch/dataset/dataset.h"

/* Looks at the dataset until it has no more tasks and none are planned, or none will ever start.
 * `show` is called after each look. */
int watch_dataset(struct dataset *dataset, double shortest_pause,
                  void (*show)(const struct dataset *, void *context), void *context,
                  struct error *error);

#endif
