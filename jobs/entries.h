/* Turns input files into entries of the manifest. */
#ifndef CBM_JOBS_ENTRIES_H
#define CBM_JOBS_ENTRIES_H

#include "jobs/record/manifest.h"

/* Appends the files that the manifest does not yet have under any name. Each gets an output name
 * that neither another archive nor a file in `directory` has. */
int entries_append(struct manifest *manifest, const char *directory, const struct path_list *files,
                   struct error *error);

#endif
