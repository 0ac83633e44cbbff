/* Shows how a run is going: a bar and warnings for people, and a file for programs. */
#ifndef CBM_UNPACKER_ONLOOKER_H
#define CBM_UNPACKER_ONLOOKER_H

#include "common/compute/progress_file.h"
#include "unpacker/core/unpack.h"

struct onlooker {
    struct progress bar;
    struct progress_file file;
    uint64_t timeslices_saved;
    const struct feed *feed;
    /* Where the end is not known, rates are shown: those since this moment and count. */
    double rates_since;
    struct counters counted;
};

/* Sets the callbacks of `settings`. */
void onlooker_start(struct onlooker *onlooker, const char *path, struct unpack_settings *settings);

#endif
