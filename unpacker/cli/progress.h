/* Shows how a run is going: a bar and warnings for people, and a file for programs. */
#ifndef CBM_UNPACKER_CLI_PROGRESS_H
#define CBM_UNPACKER_CLI_PROGRESS_H

#include "common/compute/progress_file.h"
#include "unpacker/pipeline/unpack.h"

struct progress_display {
    struct progress bar;
    struct progress_file file;
    uint64_t timeslices_saved;
    const struct feed *feed;
    /* Where the end is not known, rates are shown: those since this moment and count. */
    double rates_since;
    struct counters counted;
};

/* Takes the warnings of `source`, and becomes its context. */
void progress_display_start(struct progress_display *display, const char *path,
                            struct input_settings *source);

/* The callbacks for a replay and for a run. */
void progress_display_show(void *display, double fraction, uint64_t bytes);
void progress_display_follow(void *context, const struct unpack_progress *progress);

#endif
