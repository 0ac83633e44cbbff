/* Takes the inputs through the engine on several threads. Each thread starts an input of its own,
 * and helps with another's when none is left. */
#ifndef CBM_ROTATE_PIPELINE_H
#define CBM_ROTATE_PIPELINE_H

#include "jobs/workloads/rotate/transfer.h"

struct tally {
    uint64_t rows, input_bytes;   /* that have passed, also in inputs that then failed */
    uint64_t files, output_bytes; /* whole ones */
    uint64_t failed_files;
    double seconds[STAGE_KINDS]; /* summed over the threads */
};

struct pipeline_settings {
    const struct engine *engine;
    const struct transfer_paths *paths;
    size_t count;
    bool inverse, sync;
    const atomic_bool *stop; /* ends the run with ERROR_INTERRUPTED */

    /* Called from any thread, but one at a time. */
    void (*on_progress)(void *context, const struct tally *tally);
    void (*on_warning)(void *context, const char *name, const char *warning);
    void (*on_failure)(void *context, const struct error *error);
    void *context;
};

/* An input that fails does not stop the others, unless they share standard output. Each failure
 * goes to `on_failure`. Adds to `tally`. */
void pipeline_run(const struct pipeline_settings *settings, struct tally *tally);

#endif
