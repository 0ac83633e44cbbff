/* The one way to run another program: without a shell, with an empty standard input, and with no
 * signal blocked. */
#ifndef CBM_COMMON_PROCESS_H
#define CBM_COMMON_PROCESS_H

#include "common/error.h"

#include <stdbool.h>
#include <sys/types.h>

enum {
    EXIT_NOT_STARTED = 127, /* the child has then said why, on its standard error */
    EXIT_SIGNAL_BASE = 128
};

struct process_spec {
    const char *const *words; /* ends with NULL */
    unsigned seconds;         /* after which it is killed; 0 for no limit */
    bool has_own_group;       /* then its descendants are killed with it */
    bool dies_with_parent;
    bool merges_output; /* for process_collect: both streams go to `out` */
    /* Runs in the child, before the program. Returns false and sets errno to give up. May be NULL.
     */
    bool (*prepare)(const void *context);
    const void *context;
};

struct process_output {
    int exit_code; /* EXIT_SIGNAL_BASE + N after signal N */
    int signal;    /* or 0 */
    bool timed_out;
    char *out, *err; /* without white space at their ends */
};

/* Returns the child, which writes to these descriptors, or -1. */
pid_t process_start(const struct process_spec *spec, int out, int err, struct error *error);
/* Waits within the spec's limit, and sets all of `output` but the texts. */
int process_wait(const struct process_spec *spec, pid_t child, struct process_output *output,
                 struct error *error);
/* Both of these, and keeps what it prints. Returns 0 however the child has ended. Call
 * process_output_free after a failure too. */
int process_collect(const struct process_spec *spec, struct process_output *output,
                    struct error *error);
void process_output_free(struct process_output *output);

/* Turns a status of waitpid into an exit code as above. */
int process_exit_code(int status);

#endif
