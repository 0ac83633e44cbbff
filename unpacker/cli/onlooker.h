/* Shows how a run is going: a bar and warnings for people, and a file for programs. */
#ifndef CBM_UNPACKER_ONLOOKER_H
#define CBM_UNPACKER_ONLOOKER_H

#include "common/progress.h"
#include "unpacker/unpack.h"

struct onlooker {
    struct progress bar;
    const char *path; /* of the file, or NULL */
    double last_saved;
    uint64_t timeslices_saved;
};

/* Sets the callbacks of `settings`. */
void onlooker_start(struct onlooker *onlooker, const char *path, struct unpack_settings *settings);

#endif
