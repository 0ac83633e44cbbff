/* How a command opens its dataset. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_ACCESS_H
#define CBM_JOBS_CBMBATCH_COMMANDS_ACCESS_H

#include "common/arguments.h"
#include "jobs/cbmbatch/dataset/reconcile.h"

enum access {
    ACCESS_READ,   /* it must exist, and may be a colleague's */
    ACCESS_CHANGE, /* it must exist, and be the user's */
    ACCESS_CREATE  /* it is the user's, or with --output will be */
};

typedef int dataset_action(struct dataset *dataset, const struct arguments *arguments,
                           struct error *error);

/* Opens the dataset that the first word names, runs `action`, and closes it. */
int with_dataset(const struct arguments *arguments, enum access access, dataset_action *action,
                 struct error *error);

#endif
