/* The file of --progress: a JSON object with the counts so far, which cbmbatch reads.
 * It is replaced twice a second, or every CBM_PROGRESS_SECONDS. */
#ifndef CBM_COMMON_COMPUTE_PROGRESS_FILE_H
#define CBM_COMMON_COMPUTE_PROGRESS_FILE_H

#include "common/compute/json.h"
#include "common/overwrite.h"
#include "common/progress.h"

struct progress_file {
    const char *path; /* NULL without one */
    double next_save;
};

bool is_progress_file(const struct old_file *file);

/* Whether there is such a file, and it is time to write it again. */
bool progress_file_is_due(const struct progress_file *file);

/* Adds "fraction" to `counts`, writes them and frees them. The work matters more than this file,
 * so a failure only gives a warning, in the line of `bar`, and ends the writing. */
void progress_file_save(struct progress_file *file, double fraction, json_t *counts,
                        struct progress *bar);

#endif
