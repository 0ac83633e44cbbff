/* The commands of lj-md, and what they share. */
#ifndef CBM_MD_CLI_COMMANDS_H
#define CBM_MD_CLI_COMMANDS_H

#include "common/compute/summary.h"
#include "common/overwrite.h"
#include "common/program.h"
#include "jobs/workloads/md/engine.h"

#define PROGRAM_NAME "lj-md"

enum {
    EXACT_DIGITS = 17
};

extern const struct command energy_command;
const struct command *run_command(void);

/* --backend, --simd, --threads, --summary and --no-sync. */
extern const struct option_spec shared_options[];

/* With what every summary says. `failure` may be NULL. */
json_t *start_summary(const struct placement *placement, double start, const struct error *failure);
/* Writes it if --summary asks for that, and frees it. Returns the command's result, which is
 * `status` unless only the summary has failed. */
int finish_summary(const struct arguments *arguments, json_t *summary, int status);

bool is_summary(const struct old_file *file);

#endif
