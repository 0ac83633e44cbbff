/* The program that a task runs: where it is, and its command lines. */
#ifndef CBM_JOBS_CBMBATCH_WORKLOAD_WORKLOAD_H
#define CBM_JOBS_CBMBATCH_WORKLOAD_WORKLOAD_H

#include "common/arguments.h"
#include "jobs/cbmbatch/process.h"
#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/workload/description.h"

/* The format that --format asks for, which is also the outputs' ending. */
int workload_choose_format(const json_t *description, const struct arguments *arguments,
                           const char **format, struct error *error);
/* What status calls the things that it counts; NULL if the workload counts nothing. */
const char *workload_unit(const struct manifest *manifest);

/* This program, and cbmunpack beside it. */
int workload_find_programs(struct path *cbmbatch, struct path *program, struct error *error);
/* This program, and the description's. `configuration` is the path of that file. */
int workload_find_described(const json_t *description, const char *configuration,
                            struct path *cbmbatch, struct path *program, struct error *error);

/* Puts those options of `table` that were given into the object `options`. */
int workload_take_options(json_t *options, const struct arguments *arguments,
                          const struct option_spec *table, struct error *error);
/* The backend that `options`, which may be NULL, or else the manifest asks for; or NULL. */
const char *workload_backend(const struct manifest *manifest, const json_t *options);

/* What a task's program reads and writes. */
struct workload_files {
    const char *input, *output, *summary, *progress, *checkpoint, *histograms;
};

/* The program with the manifest's options, and `extra`, which may be NULL, on top of them. */
void workload_task_command(struct words *command, const struct manifest *manifest, json_t *extra,
                           const struct workload_files *files);

/* Adds files from `*next` on, as many as one command line takes. */
void workload_add_files(struct words *command, const struct path_list *files, size_t *next);
/* Runs a command with --check, and turns a refusal into an error. If `*warnings` is NULL, it takes
 * over what else the program had to say. */
int workload_run_check(const struct words *command, struct process_output *output, char **warnings,
                       struct error *error);
/* Lets the program check the options, and the names of the archives from `first` on.
 * `*warnings` is what it had to say, or NULL, for the caller to free. */
int workload_check(const struct manifest *manifest, json_t *extra, size_t first, char **warnings,
                   struct error *error);

/* The same for files that are not in the manifest. */
int workload_check_files(const struct manifest *manifest, json_t *extra,
                         const struct path_list *files, char **warnings, struct error *error);

/* The format to give checksum_file: "" unless the program can verify what that leaves out. */
const char *workload_checksum_format(const struct manifest *manifest);
/* Lets the program read an output. Returns 0, 1 with the fault in `error`, or -1. */
int workload_verify(const struct manifest *manifest, const char *path, struct error *error);

#endif
