/* Turns input files into entries of the manifest. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_ENTRIES_H
#define CBM_JOBS_CBMBATCH_DATASET_ENTRIES_H

#include "jobs/cbmbatch/dataset/moves.h"

/* Appends the files that the manifest does not yet have under any name, and that `moves` does not
 * know. Each gets an output name that neither another archive nor a file in `directory` has. */
int entries_append(struct manifest *manifest, const char *directory, const struct path_list *files,
                   struct moves *moves, struct error *error);

/* How many entries from `first` on have the file name and size of an earlier one. */
size_t entries_count_lookalikes(const struct manifest *manifest, size_t first,
                                const char **example);

#endif
