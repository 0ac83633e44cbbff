/* The suite's configuration: one libconfig file. */
#ifndef CBM_COMMON_CONFIG_H
#define CBM_COMMON_CONFIG_H

#include "common/error.h"
#include "common/path_list.h"

#include <limits.h>

struct configuration {
    char path[PATH_MAX];        /* absolute; "" without a configuration */
    char option_file[PATH_MAX]; /* absolute, with server and account; "" without a database */
    char database[65];
    struct path_list sbatch_options;    /* what the site demands of every job */
    struct path_list follow_up_options; /* on top of those, for the small job behind the arrays */
    bool has_workloads;                 /* jobs/cbmbatch/workload/description.h reads them */
};

/* Reads `path`. If that is NULL or "", reads the file that CBM_CONFIG names, or else the first of
 * $XDG_CONFIG_HOME/cbm/cbm.cfg (by default under ~/.config) and /etc/cbm/cbm.cfg that exists.
 * Without any, all is empty. Call configuration_free after a failure too. */
int configuration_load(struct configuration *configuration, const char *path, struct error *error);
void configuration_free(struct configuration *configuration);
/* Fails unless it names a database. */
int configuration_need_database(const struct configuration *configuration, struct error *error);

/* Where the user's own state is kept: $CBM_STATE_DIR, else $XDG_STATE_HOME/cbm (by default under
 * ~/.local/state). It may not exist yet. False without a home folder. */
bool state_folder_find(char path[PATH_MAX]);

#endif
