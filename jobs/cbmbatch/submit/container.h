/* --container: the command through which a dataset's tasks run. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_CONTAINER_H
#define CBM_JOBS_CBMBATCH_SUBMIT_CONTAINER_H

#include "common/arguments.h"
#include "jobs/cbmbatch/dataset/dataset.h"

/* Puts the option into the manifest, if it was given. It is not frozen, as it changes no output. */
int take_container(struct dataset *dataset, const struct arguments *arguments, bool save,
                   struct error *error);

#endif
