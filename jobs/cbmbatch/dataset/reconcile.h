/* Brings a dataset's states in line with its record, its files and Slurm. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_RECONCILE_H
#define CBM_JOBS_CBMBATCH_DATASET_RECONCILE_H

#include "jobs/cbmbatch/dataset/dataset.h"

enum reconcile_depth {
    RECONCILE_FILES,    /* never asks Slurm */
    RECONCILE_ATTEMPTS, /* asks it about the attempts that are open */
    RECONCILE_QUEUE     /* also looks for tasks that wait without an attempt */
};

/* Loads the dataset afresh, and saves what has changed if it is the user's own. Calls squeue and
 * scontrol at most once each. If they do not answer, no state changes, and `in_doubt` is set. */
int dataset_reconcile(struct dataset *dataset, enum reconcile_depth depth, struct error *error);

#endif
