/* A progress bar with rate and time left, on standard error and only if that is a terminal. */
#ifndef CBM_COMMON_PROGRESS_H
#define CBM_COMMON_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool enabled, visible;
    double start, last_drawn;
    const char *unit; /* set it after progress_start to count such things in place of bytes */
};

void progress_start(struct progress *progress);

/* `fraction` of the work is done, which took in `bytes`. Cheap enough to call often. */
void progress_update(struct progress *progress, double fraction, uint64_t bytes);

/* Shows a line in the bar's place, for work without a known end. */
void progress_show(struct progress *progress, const char *line);

/* Wipes the bar, so that a message can take its line. */
void progress_clear(struct progress *progress);

#endif
