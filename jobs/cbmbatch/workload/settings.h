/* A dataset's frozen settings: words such as "--readout=mcbm2022", in which a placeholder stands
 * for the folder with the copies of the parameter files. So a dataset can be moved. */
#ifndef CBM_JOBS_CBMBATCH_WORKLOAD_SETTINGS_H
#define CBM_JOBS_CBMBATCH_WORKLOAD_SETTINGS_H

#include "common/arguments.h"
#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/words.h"

/* Adds the words with real paths, except those of the options in `left_out`, which ends with NULL
 * or is NULL. */
void settings_add_words(struct words *command, const struct manifest *manifest,
                        const char *const *left_out);

/* The option's value, "" for a switch, or NULL. */
const char *settings_value(const json_t *settings, const char *name);

/* Lets the workload check and freeze the given settings into a new manifest. The copies stay in a
 * temporary folder until settings_keep_copies moves them, or manifest_free removes it. With a
 * set-up file, the inputs' names choose its section, and `*warnings` may become a text to free. */
int settings_freeze(struct manifest *manifest, const struct arguments *arguments,
                    const struct path_list *inputs, char **warnings, struct error *error);
int settings_keep_copies(struct manifest *manifest, const char *directory, struct error *error);

/* Whether the copies still have the contents that their names tell. Returns 0, 1 with the fault in
 * `error`, or -1. */
int settings_check_copies(const struct manifest *manifest, struct error *error);

/* Compares the given settings, and the contents of their files, with the frozen ones. Returns 0,
 * or 1 with the name of an option that differs, or -1. `inputs` are those to be added. `exempt` is
 * an option, or NULL. */
int settings_compare(const struct manifest *manifest, const struct arguments *arguments,
                     const struct path_list *inputs, const char *exempt, const char **different,
                     struct error *error);

#endif
