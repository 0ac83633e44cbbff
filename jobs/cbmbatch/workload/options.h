/* The options of all workloads on the command line of add, submit and rerun. cbmbatch names none of
 * a workload's settings: it learns them from the descriptions, or from the programs themselves. */
#ifndef CBM_JOBS_CBMBATCH_WORKLOAD_OPTIONS_H
#define CBM_JOBS_CBMBATCH_WORKLOAD_OPTIONS_H

#include "common/arguments.h"
#include "jobs/cbmbatch/workload/description.h"

/* These decide what an output holds, and are frozen. workload_options_learn fills the table. */
extern struct option_spec setting_options[];
/* These decide only how it is made. */
extern const struct option_spec execution_options[];

/* Must come before a command line is split with setting_options. `tables` are all that such a
 * command may have. */
int workload_options_learn(const struct option_spec *const *tables, size_t count,
                           struct error *error);

/* The description that --workload names, as a new reference. */
int workload_choose(const struct configuration *configuration, const struct arguments *arguments,
                    json_t **description, struct error *error);
/* The format that --format asks for, which is also the outputs' ending. */
int workload_choose_format(const json_t *description, const struct arguments *arguments,
                           const char **format, struct error *error);

bool workload_has_setting(const json_t *description, const char *name);
/* Refuses an option that belongs to another workload only. */
int refuse_foreign_options(const json_t *description, const struct arguments *arguments,
                           struct error *error);

/* Puts those of execution_options that were given into the object `options`. */
int workload_take_execution(json_t *options, const struct arguments *arguments,
                            struct error *error);
/* Likewise those with which `rerun` accepts a failure. */
int workload_take_acceptance(json_t *options, const json_t *description,
                             const struct arguments *arguments, struct error *error);

#endif
