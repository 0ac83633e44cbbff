/* Runs a short command, without a shell, and collects what it prints. */
#ifndef CBM_JOBS_CBMBATCH_PROCESS_H
#define CBM_JOBS_CBMBATCH_PROCESS_H

#include "jobs/cbmbatch/words.h"

struct process_output {
    int exit_code;   /* 128 + N after signal N */
    char *out, *err; /* without white space at their ends */
};

/* Returns 0 if the command ran to its end, whatever its exit code. One that cannot be started, or
 * takes more than `seconds` (unless 0), is an error. Call process_output_free after a failure too.
 */
int process_run(const struct words *command, unsigned seconds, struct process_output *output,
                struct error *error);
/* The same without the variables whose names start with one of `prefixes`, which ends with NULL. */
int process_run_without(const char *const *prefixes, const struct words *command, unsigned seconds,
                        struct process_output *output, struct error *error);
/* Lets it print to this process's own streams, for as long as it takes. Gives its exit code or -1.
 */
int process_run_attached(const struct words *command, struct error *error);
void process_output_free(struct process_output *output);

/* Turns a status of waitpid into an exit code as above. */
int process_exit_code(int status);

enum {
    EXIT_NOT_STARTED = 127,
    EXIT_SIGNAL_BASE = 128
};

/* For the child of a fork: becomes the command, or says why not and exits EXIT_NOT_STARTED. */
_Noreturn void process_become(const struct words *command, int out, int err);

#endif
