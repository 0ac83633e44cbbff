/* The program that a task runs: its options, its command line and its summary. */
#ifndef CBM_JOBS_WORKLOAD_H
#define CBM_JOBS_WORKLOAD_H

#include "common/arguments.h"
#include "db/attempt.h"
#include "jobs/process.h"
#include "jobs/scratch.h"

#define WORKLOAD_NAME "unpack"

/* The formats of outputs, which are also their endings. Ends with NULL. */
extern const char *const workload_formats[];

/* This program, and the workload's beside it. */
int workload_find_programs(struct path *cbmbatch, struct path *program, struct error *error);

/* Puts those options of `table` that were given into the object `options`. */
int workload_take_options(json_t *options, const struct arguments *arguments,
                          const struct option_spec *table, struct error *error);
/* The backend that `options`, which may be NULL, or else the manifest asks for; or NULL. */
const char *workload_backend(const struct manifest *manifest, const json_t *options);

/* The program with the manifest's options, and `extra`, which may be NULL, on top of them. */
void workload_start_command(struct words *command, const struct manifest *manifest, json_t *extra);

/* Runs a command with --check, and turns a refusal into an error. */
int workload_run_check(const struct words *command, struct process_output *output,
                       struct error *error);
/* Lets the program check the options, and the names of the archives from `first` on.
 * `*warnings` is what it had to say, or NULL, for the caller to free. */
int workload_check(const struct manifest *manifest, json_t *extra, size_t first, char **warnings,
                   struct error *error);

/* From the first timeslice of an archive. Negative if that cannot be unpacked. */
struct size_sample {
    double output_per_input_byte, output_per_timeslice;
};
struct size_sample workload_sample(const struct manifest *manifest, const char *path);
double workload_estimate(const struct manifest *manifest, struct size_sample sample, int64_t size);

/* Whether format or backend take several times as long as the usual ones. */
bool workload_is_slow(const struct manifest *manifest, const json_t *options);

/* Lets the program read an output. Returns 0, 1 with the fault in `error`, or -1. */
int workload_verify(const struct manifest *manifest, const char *path, struct error *error);

/* Fills in counters and outcome from the program's exit code and the files it has left. */
void workload_take_result(struct attempt *attempt, int exit_code, const struct scratch *scratch);

#endif
