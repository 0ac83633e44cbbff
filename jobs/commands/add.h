/* What `submit` and `rerun` share with `add`. */
#ifndef CBM_JOBS_COMMANDS_ADD_H
#define CBM_JOBS_COMMANDS_ADD_H

#include "common/arguments.h"
#include "jobs/reconcile.h"

extern const struct option_spec add_options[];
/* Returns with the lock held, and the dataset reconciled to `depth`: RECONCILE_FILES for `add`
 * itself, and more for `submit`. With --dry-run, the additions are only in memory. */
int add_to_dataset(struct dataset *dataset, const struct arguments *arguments,
                   enum reconcile_depth depth, struct error *error);
/* Refuses an output folder, format or setting that is not the dataset's, except for `exempt`. */
int refuse_other_settings(const struct dataset *dataset, const struct arguments *arguments,
                          const char *exempt, struct error *error);
/* Points a manifest whose programs or configuration are gone to the present ones. */
int renew_paths(struct dataset *dataset, bool save, struct error *error);

#endif
