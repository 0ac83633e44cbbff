/* Turns what a user names as input into archives, and archives into entries of the manifest. */
#ifndef CBM_JOBS_INPUTS_H
#define CBM_JOBS_INPUTS_H

#include "jobs/record/manifest.h"

/* Starts as {0}. */
struct inputs {
    const json_t *description; /* of the workload, which says what a folder gives */
    struct path_list files;    /* absolute, and valid UTF-8 */
    struct path_list warnings;
};

/* `word` is a file, a folder, a wildcard, a %n pattern, or @ and a file that lists
 * such words. One that names no file is an error. */
int inputs_add(struct inputs *inputs, const char *word, struct error *error);
void inputs_free(struct inputs *inputs);

/* Appends the files that the manifest does not yet have under any name. Each gets an output name
 * that neither another archive nor a file in `directory` has. */
int inputs_append_to(const struct inputs *inputs, struct manifest *manifest, const char *directory,
                     struct error *error);

/* Makes a path absolute, and resolves links and dots as far as it exists. Refuses one that
 * could not stand in the database, in a batch script or in Slurm's answers. */
int output_folder_resolve(const char *path, struct path *directory, struct error *error);

/* A pattern is compared with the file's name or, if it holds a slash, with the end of its path. */
bool path_matches(const char *path, const char *pattern);

#endif
