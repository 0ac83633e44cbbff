/* A batch as the library's users see it. */
#ifndef CBM_UNPACKER_LIBRARY_VIEW_H
#define CBM_UNPACKER_LIBRARY_VIEW_H

#include "unpacker/core/batch.h"
#include "unpacker/library/cbmunpack.h"

struct viewer {
    cbmunpack_handler *handler; /* may be NULL */
    void *context;
};

/* Fails if the handler asks to stop. */
int viewer_show(const struct viewer *viewer, const struct batch *batch,
                const struct content *content, struct error *error);

#endif
