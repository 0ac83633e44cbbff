/* Knows an archive again that has gone from its path and turns up elsewhere. As a new archive it
 * would count twice. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_MOVES_H
#define CBM_JOBS_CBMBATCH_DATASET_MOVES_H

#include "jobs/cbmbatch/dataset/dataset.h"

/* Starts as {0}, with which it knows none. */
struct moves {
    json_t *vanished; /* for what is known of a file, the positions that it fits */
    size_t followed;
};

/* Looks for the archives that are gone. */
int moves_prepare(struct moves *moves, const struct dataset *dataset, struct error *error);
/* If the file is one of them, gives its entry that path and returns 1; else 0 or -1. It must have
 * the same name and size and, if a task has seen the archive, the same modification time. */
int moves_follow(struct moves *moves, struct manifest *manifest, const char *path,
                 struct error *error);
void moves_free(struct moves *moves);

#endif
