/* Removes what killed tasks and commands have left half written. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_LEFTOVERS_H
#define CBM_JOBS_CBMBATCH_DATASET_LEFTOVERS_H

#include "jobs/cbmbatch/dataset/dataset.h"

/* Needs the lock. `attempt_names` are those in the folder attempts/. */
void remove_leftovers(const struct dataset *dataset, const struct path_list *attempt_names);

#endif
