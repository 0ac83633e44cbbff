/* A nameless temporary file for batches that were read before their turn. */
#ifndef CBM_UNPACKER_SPOOL_H
#define CBM_UNPACKER_SPOOL_H

#include "unpacker/core/batch.h"

#include <stdio.h>

/* Starts as {folder}. The file is made when the first batch comes. */
struct spool {
    const char *folder;
    FILE *file;
    uint64_t size; /* where the next batch will lie */
};

int spool_put(struct spool *spool, const struct batch *batch, struct error *error);

/* Fills a cleared batch with the one at `*position`, and moves that on to the next. */
int spool_get(struct spool *spool, uint64_t *position, struct batch *batch, struct error *error);

void spool_close(struct spool *spool);

#endif
