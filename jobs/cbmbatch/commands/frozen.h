/* Keeps a later command from changing what `add` has frozen. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_FROZEN_H
#define CBM_JOBS_CBMBATCH_COMMANDS_FROZEN_H

#include "common/arguments.h"
#include "jobs/cbmbatch/dataset/dataset.h"

/* Refuses an output folder, format or setting that is not the dataset's, except for the keys of
 * `exempt`, which may be NULL. `inputs` are those to be added. */
int refuse_other_settings(const struct dataset *dataset, const struct arguments *arguments,
                          const struct path_list *inputs, const json_t *exempt,
                          struct error *error);

#endif
