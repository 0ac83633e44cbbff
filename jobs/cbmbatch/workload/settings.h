/* A dataset's frozen settings: words such as "--steps=1000", in which a placeholder stands
 * for the folder with the copies of the parameter files. So a dataset can be moved. */
#ifndef CBM_JOBS_CBMBATCH_WORKLOAD_SETTINGS_H
#define CBM_JOBS_CBMBATCH_WORKLOAD_SETTINGS_H

#include "common/arguments.h"
#include "jobs/cbmbatch/record/manifest.h"

/* Lets the workload check and freeze the given settings into a new manifest. The copies stay in a
 * temporary folder until settings_keep_copies moves them, or manifest_free removes it.
 * `*warnings` may become a text to free. */
int settings_freeze(struct manifest *manifest, const struct arguments *arguments,
                    const struct path_list *inputs, char **warnings, struct error *error);
int settings_keep_copies(struct manifest *manifest, const char *directory, struct error *error);

/* Whether the copies still have the contents that their names tell. Returns 0, 1 with the fault in
 * `error`, or -1. */
int settings_check_copies(const struct manifest *manifest, struct error *error);

/* Compares the given settings, and the contents of their files, with the frozen ones. Gives the
 * name of an option that differs, or NULL. `inputs` are those to be added. The keys of `exempt`,
 * which may be NULL, are options that are not compared. */
int settings_compare(const struct manifest *manifest, const struct arguments *arguments,
                     const struct path_list *inputs, const json_t *exempt, const char **different,
                     struct error *error);

#endif
