/* A job's private folder in shared memory. Any user can write to the place where the folders'
 * parent lies, so nothing here follows a link. */
#ifndef CBM_NODE_JOB_FOLDER_H
#define CBM_NODE_JOB_FOLDER_H

#include "common/cluster/site.h"

#include <stdint.h>
#include <sys/types.h>

struct job_folder_path {
    char text[PATH_MAX + 16];
};
struct job_folder_path job_folder_path(const struct site *site, uint32_t job_id);

/* Gives a descriptor of the parent, or -1 if there is none that only we can write to. */
int job_folder_open_parent(const struct site *site);

/* A folder that the user already has there is kept as it is. */
int job_folder_make(const struct site *site, uint32_t job_id, uid_t uid, gid_t gid,
                    struct error *error);

bool job_folder_has_entries(const struct site *site, uint32_t job_id);

/* With all that it holds, however deep. A missing one is no error. */
int job_folder_remove(const struct site *site, uint32_t job_id, struct error *error);

#endif
