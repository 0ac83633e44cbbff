/* The user's list of datasets: a folder with a symbolic link for each name. Jobs never need it, and
 * a user without one names datasets by their folders or through the database. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_NAMES_H
#define CBM_JOBS_CBMBATCH_DATASET_NAMES_H

#include "jobs/cbmbatch/files.h"

/* A path among the user's own files, which may not exist yet; "" without a home folder. */
struct path names_own_path(const char *kind, const char *name);

bool names_find(const char *name, struct path *directory);
/* Replaces what the name stood for. */
int names_set(const char *name, const char *directory, struct error *error);
int names_remove(const char *name, struct error *error);
/* Adds all names, unsorted. */
int names_list(struct path_list *names, struct error *error);

#endif
